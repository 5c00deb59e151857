!op = !transform.any_op

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %pad = transform.structured.match ops{["tensor.pad"]} in %root : (!op) -> !op
    transform.tiletune.cpu.map %pad {
      tile_sizes = [${streams}, 0],
      step_sizes = [${streams}, ${lines * 512 // bitwidth(T)}],
      total_num_threads = ${total_num_threads},
      desired_bit_alignment = ${desired_bit_alignment},
      prefetch_bytes = ${prefetch_bytes}
    } : !op
    transform.tiletune.defer_passes "${'tiletune-stream-stores' if streaming else ''}" for %root : !op
    transform.yield
  }
}
