!op = !transform.any_op

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %reduce = transform.structured.match ops{["linalg.reduce"]} in %root : (!op) -> !op
    transform.tiletune.gpu.reduce %reduce {
      total_num_threads = ${total_num_threads},
      desired_bit_alignment = ${desired_bit_alignment},
      threads_per_result = ${threads_per_result},
      unroll = ${unroll},
      splits = ${splits}
    } : !op
    transform.tiletune.defer_passes "tiletune-swizzle-shared" for %root : !op
    transform.yield
  }
}
