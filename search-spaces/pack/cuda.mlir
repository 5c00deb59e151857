!op = !transform.any_op

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %pack = transform.structured.match ops{["linalg.pack"]} in %root : (!op) -> !op
    transform.tiletune.gpu.map %pack {
      tile_sizes = [1, ${ceildiv(tile_1, P1)}, ${tile_0}, ${min(tile_1, P1)}],
      order = ${order},
      total_num_threads = ${total_num_threads},
      desired_bit_alignment = ${desired_bit_alignment}
    } : !op
    transform.tiletune.defer_passes "tiletune-swizzle-shared" for %root : !op
    transform.yield
  }
}
