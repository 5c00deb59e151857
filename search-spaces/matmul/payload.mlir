// C += A * B. Narrow types are summed in 32 bits.
!sum = ${'f32' if T in ['f16', 'bf16', 'f8E4M3FN', 'f8E5M2'] else 'i32' if T == 'i8' else T}
!a = tensor<${M}x${K}x${T}>
!b = tensor<${K}x${N}x${T}>
!c = tensor<${M}x${N}x!sum>

func.func @matmul(%a: !a, %b: !b, %c: !c) -> !c {
  %result = linalg.matmul ins(%a, %b : !a, !b) outs(%c : !c) -> !c
  return %result : !c
}
