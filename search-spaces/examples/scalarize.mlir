// A tile that does not divide the rows has a dynamic size. Scalarizing makes that size 1.
!a = tensor<100x32xf32>
!b = tensor<32x32xf32>
!c = tensor<100x32xf32>
func.func @matmul(%a: !a, %b: !b, %c: !c) -> !c {
  %r = linalg.matmul ins(%a, %b : !a, !b) outs(%c : !c) -> !c
  return %r : !c
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %tile, %loops:2 = transform.structured.tile_using_for %op tile_sizes [${rows}, 0, 1]
      : (!op) -> (!op, !op, !op)
    %row = transform.structured.scalarize %tile : (!op) -> !op
    transform.structured.vectorize %row : !op
    transform.yield
  }
}
