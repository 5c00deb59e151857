// NHWC in and out, with an R x S filter in HWCF. The input is padded by half the filter on each
// side. 16-bit floats are summed in f32.
!sum = ${'f32' if T in ['f16', 'bf16'] else T}
!in = tensor<${N}x${H}x${W}x${C}x${T}>
!padded = tensor<${N}x${H + R // 2 * 2}x${W + S // 2 * 2}x${C}x${T}>
!filter = tensor<${R}x${S}x${C}x${F}x${T}>
!out = tensor<${N}x${(H - R % 2) // STRIDE + 1}x${(W - S % 2) // STRIDE + 1}x${F}x!sum>

func.func @conv2d(%in: !in, %filter: !filter, %out: !out) -> !out {
  %nothing = arith.constant 0.0 : ${T}
  %padded = tensor.pad %in low[0, ${R // 2}, ${S // 2}, 0] high[0, ${R // 2}, ${S // 2}, 0] {
  ^bb0(%n: index, %h: index, %w: index, %c: index):
    tensor.yield %nothing : ${T}
  } : !in to !padded
  %zero = arith.constant 0.0 : !sum
  %zeros = linalg.fill ins(%zero : !sum) outs(%out : !out) -> !out
  %result = linalg.conv_2d_nhwc_hwcf {strides = dense<${STRIDE}> : tensor<2xi64>}
    ins(%padded, %filter : !padded, !filter) outs(%zeros : !out) -> !out
  return %result : !out
}
