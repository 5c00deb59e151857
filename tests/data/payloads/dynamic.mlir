// Dynamic shapes, with a result whose shape follows from the arguments'.
!t = tensor<?x?xbf16>
func.func @turn(%in: !t) -> !t {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = tensor.dim %in, %c0 : !t
  %columns = tensor.dim %in, %c1 : !t
  %empty = tensor.empty(%columns, %rows) : !t
  %turned = linalg.transpose ins(%in : !t) outs(%empty : !t) permutation = [1, 0]
  %r = arith.mulf %turned, %turned : !t
  return %r : !t
}
