// Pads a ragged matmul until whole tiles fit.
!a = tensor<100x50xf32>
!b = tensor<50x70xf32>
!c = tensor<100x70xf32>
func.func @matmul(%a: !a, %b: !b, %c: !c) -> !c {
  %r = linalg.matmul ins(%a, %b : !a, !b) outs(%c : !c) -> !c
  return %r : !c
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %padded, %pads, %back = transform.structured.pad %op pad_to_multiple_of [${tile}, ${tile}]
      {padding_dimensions = [0, 1], padding_values = [0.0 : f32, 0.0 : f32, 0.0 : f32]}
      : (!op) -> (!op, !op, !op)
    %tile, %chunks = transform.structured.tile_using_forall %padded tile_sizes [${tile}, ${tile}]
      : (!op) -> (!op, !op)
    transform.yield
  }
}
