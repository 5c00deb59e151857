// The "tiletune" half of cuda-mappings.mlir, for spaces that have no `mapping` parameter.
!op = !transform.any_op

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %pad = transform.structured.match ops{["tensor.pad"]} in %root : (!op) -> !op
    transform.tiletune.gpu.map %pad {
      tile_sizes = [${tile_0}, ${tile_1}],
      total_num_threads = ${total_num_threads},
      desired_bit_alignment = ${desired_bit_alignment}
    } : !op
    transform.yield
  }
}
