!op = !transform.any_op

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %copy = transform.structured.match ops{["linalg.copy"]} in %root : (!op) -> !op
    transform.tiletune.cpu.map %copy {
      tile_sizes = [${streams}, ${tile_1}, ${tile_2}],
      step_sizes = [${streams}, 1, ${min(tile_2, 512 // bitwidth(T))}],
      total_num_threads = ${total_num_threads},
      desired_bit_alignment = ${desired_bit_alignment},
      prefetch_bytes = ${prefetch_bytes}
    } : !op
    transform.tiletune.defer_passes "${'tiletune-stream-stores' if streaming else ''}" for %root : !op
    transform.yield
  }
}
