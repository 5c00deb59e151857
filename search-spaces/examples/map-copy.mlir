// Spreads the copy of each block's tile over its threads.
!t = tensor<256x512xf16>
func.func @copy(%in: !t, %out: !t) -> !t {
  %r = linalg.copy ins(%in : !t) outs(%out : !t) -> !t
  return %r : !t
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.copy"]} in %root : (!op) -> !op
    %tile, %blocks = transform.structured.tile_using_forall %op tile_sizes [16, 128]
      (mapping = [#gpu.block<y>, #gpu.block<x>]) : (!op) -> (!op, !op)
    %threads, %piece = transform.structured.gpu.map_copy_to_threads %tile
      total_num_threads = ${total_num_threads} desired_bit_alignment = ${desired_bit_alignment}
      : (!op) -> (!op, !op)
    transform.structured.vectorize %piece : !op
    transform.yield
  }
}
