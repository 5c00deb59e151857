!op = !transform.any_op

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %pack = transform.structured.match ops{["linalg.pack"]} in %root : (!op) -> !op
    transform.tiletune.cpu.map %pack {
      tile_sizes = [1, ${ceildiv(tile_1, P1)}, 0, 0],
      step_sizes = [1, 1, ${streams}, ${min(P1, 1024 // bitwidth(T))}],
      order = ${order},
      total_num_threads = ${total_num_threads},
      desired_bit_alignment = ${desired_bit_alignment},
      prefetch_bytes = ${prefetch_bytes}
    } : !op
    transform.tiletune.defer_passes "${'tiletune-stream-stores' if streaming else ''}" for %root : !op
    transform.yield
  }
}
