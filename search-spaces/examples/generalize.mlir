// Only a generic op lets its loops be reordered, so the matmul becomes one first.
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
    %generic = transform.structured.generalize %op : (!op) -> !op
    %turned = transform.structured.interchange %generic iterator_interchange = ${order}
      : (!op) -> !op
    transform.yield
  }
}
