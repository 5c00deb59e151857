!in = tensor<${D0}x${D1}x${T}>
!out = tensor<${D1}x${D0}x${T}>

func.func @transpose(%in: !in, %out: !out) -> !out {
  %result = linalg.transpose ins(%in : !in) outs(%out : !out) permutation = [1, 0]
  return %result : !out
}
