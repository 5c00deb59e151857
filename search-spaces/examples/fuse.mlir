// Tiles an addition, and computes each tile of the matmul that feeds it just before it.
!t = tensor<128x128xf32>
func.func @dense(%a: !t, %b: !t, %bias: !t) -> !t {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : !t
  %init = linalg.fill ins(%zero : f32) outs(%empty : !t) -> !t
  %product = linalg.matmul ins(%a, %b : !t, !t) outs(%init : !t) -> !t
  %r = linalg.add ins(%product, %bias : !t, !t) outs(%empty : !t) -> !t
  return %r : !t
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.add"]} in %root : (!op) -> !op
    %fused, %loops:2 = transform.structured.fuse %op tile_sizes [${m}, ${n}]
      : (!op) -> (!op, !op, !op)
    transform.yield
  }
}
