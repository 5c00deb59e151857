!in = tensor<${D0}x${D1}x${T}>
!out = tensor<${ceildiv(D0, P0)}x${ceildiv(D1, P1)}x${P0}x${P1}x${T}>

func.func @pack(%in: !in, %out: !out) -> !out {
  %zero = arith.constant ${'0' if T in ['i8', 'i16', 'i32', 'i64'] else '0.0'} : ${T}
  %packed = linalg.pack %in padding_value(%zero : ${T})
    inner_dims_pos = [0, 1] inner_tiles = [${P0}, ${P1}] into %out : !in -> !out
  return %packed : !out
}
