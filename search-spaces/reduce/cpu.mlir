!op = !transform.any_op

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %reduce = transform.structured.match ops{["linalg.reduce"]} in %root : (!op) -> !op
    transform.tiletune.cpu.reduce %reduce {
      total_num_threads = ${total_num_threads},
      desired_bit_alignment = ${desired_bit_alignment},
      streams = ${streams},
      unroll = ${lines * 512 // desired_bit_alignment},
      splits = ${splits},
      prefetch_bytes = ${prefetch_bytes}
    } : !op
    transform.yield
  }
}
