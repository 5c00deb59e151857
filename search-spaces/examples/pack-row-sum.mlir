// Packs the reduced dimension. What the size does not divide is padded with zeros.
!in = tensor<64x1000xf32>
!out = tensor<64xf32>
func.func @sum(%in: !in, %out: !out) -> !out {
  %r = linalg.reduce { arith.addf } ins(%in : !in) outs(%out : !out) dimensions = [1]
  return %r : !out
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.reduce"]} in %root : (!op) -> !op
    %packed = transform.structured.pack %op packed_sizes = [0, ${size}]
      : (!op) -> !op
    transform.yield
  }
}
