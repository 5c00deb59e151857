!op = !transform.any_op

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %transpose = transform.structured.match ops{["linalg.transpose"]} in %root : (!op) -> !op
    transform.tiletune.cpu.map %transpose {
      tile_sizes = [${tile_0}, ${tile_1}],
      step_sizes = [1, ${lines * 512 // bitwidth(T)}],
      order = ${order},
      total_num_threads = ${total_num_threads},
      desired_bit_alignment = ${desired_bit_alignment},
      prefetch_bytes = ${prefetch_bytes}
    } : !op
    transform.tiletune.defer_passes "${'tiletune-stream-stores' if streaming else ''}" for %root : !op
    transform.yield
  }
}
