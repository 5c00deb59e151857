// Reorders the loops of a sum over the middle dimension.
!in = tensor<32x64x128xf32>
!out = tensor<32x128xf32>
func.func @sum(%in: !in, %out: !out) -> !out {
  %r = linalg.generic {
      indexing_maps = [affine_map<(i, j, k) -> (i, k, j)>, affine_map<(i, j, k) -> (i, j)>],
      iterator_types = ["parallel", "parallel", "reduction"]} ins(%in : !in) outs(%out : !out) {
  ^bb0(%x: f32, %sum: f32):
    %next = arith.addf %x, %sum : f32
    linalg.yield %next : f32
  } -> !out
  return %r : !out
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.generic"]} in %root : (!op) -> !op
    %turned = transform.structured.interchange %op iterator_interchange = ${order} : (!op) -> !op
    transform.yield
  }
}
