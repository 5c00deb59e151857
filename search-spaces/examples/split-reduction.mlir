// Sums each row in `lanes` interleaved parts, and then adds those up.
!in = tensor<16x4096xf32>
!out = tensor<16xf32>
func.func @sum(%in: !in, %out: !out) -> !out {
  %r = linalg.reduce { arith.addf } ins(%in : !in) outs(%out : !out) dimensions = [1]
  return %r : !out
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.reduce"]} in %root : (!op) -> !op
    %init, %fill, %partial, %total = transform.structured.split_reduction %op
      {split_factor = ${lanes}, insert_split_dimension = 1, inner_parallel}
      : (!op) -> (!op, !op, !op, !op)
    transform.yield
  }
}
