!in = tensor<${D0}x${D1}x${T}>
!out = tensor<${LOW + D0 + HIGH}x${LOW + D1 + HIGH}x${T}>

func.func @pad(%in: !in) -> !out {
  %zero = arith.constant ${'0' if T in ['i8', 'i16', 'i32', 'i64'] else '0.0'} : ${T}
  %padded = tensor.pad %in low[${LOW}, ${LOW}] high[${HIGH}, ${HIGH}] {
  ^bb0(%i: index, %j: index):
    tensor.yield %zero : ${T}
  } : !in to !out
  return %padded : !out
}
