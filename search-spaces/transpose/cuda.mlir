!op = !transform.any_op

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %transpose = transform.structured.match ops{["linalg.transpose"]} in %root : (!op) -> !op
    transform.tiletune.gpu.map %transpose {
      tile_sizes = [${tile_0}, ${tile_1}],
      order = ${order},
      total_num_threads = ${total_num_threads},
      desired_bit_alignment = ${desired_bit_alignment},
      staged = ${staged}
    } : !op
    transform.tiletune.defer_passes "tiletune-swizzle-shared" for %root : !op
    transform.yield
  }
}
