!array = tensor<${D0}x${D1}x${D2}x${T}>

func.func @copy3d(%in: !array, %out: !array) -> !array {
  %result = linalg.copy ins(%in : !array) outs(%out : !array) -> !array
  return %result : !array
}
