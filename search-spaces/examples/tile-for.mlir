// Tiles into sequential loops, whose order is a parameter too.
!a = tensor<128x128xf32>
!b = tensor<128x128xf32>
!c = tensor<128x128xf32>
func.func @matmul(%a: !a, %b: !b, %c: !c) -> !c {
  %r = linalg.matmul ins(%a, %b : !a, !b) outs(%c : !c) -> !c
  return %r : !c
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %tile, %loops:3 = transform.structured.tile_using_for %op tile_sizes [${m}, ${n}, 1]
      interchange = ${order} : (!op) -> (!op, !op, !op, !op)
    transform.yield
  }
}
