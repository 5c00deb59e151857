// Vectorizes with masks, so the width need not divide a row.
!t = tensor<256x250xf32>
func.func @add(%a: !t, %b: !t, %out: !t) -> !t {
  %r = linalg.add ins(%a, %b : !t, !t) outs(%out : !t) -> !t
  return %r : !t
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.add"]} in %root : (!op) -> !op
    %tile, %loops:2 = transform.structured.tile_using_for %op tile_sizes [1, ${width}]
      : (!op) -> (!op, !op, !op)
    transform.structured.vectorize %tile vector_sizes [1, ${width}] : !op
    transform.yield
  }
}
