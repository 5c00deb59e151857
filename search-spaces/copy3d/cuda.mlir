// The "tiletune" half of cuda-mappings.mlir, for spaces that have no `mapping` parameter.
!op = !transform.any_op

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %copy = transform.structured.match ops{["linalg.copy"]} in %root : (!op) -> !op
    transform.tiletune.gpu.map %copy {
      tile_sizes = [1, ${tile_1}, ${tile_2}],
      total_num_threads = ${total_num_threads},
      desired_bit_alignment = ${desired_bit_alignment}
    } : !op
    transform.yield
  }
}
