// 16-bit floats are reduced in f32.
!wide = ${'f32' if T in ['f16', 'bf16'] else T}
!in = tensor<${D0}x${D1}x${T}>
!out = tensor<${D0 if AXIS == 1 else D1}x!wide>

func.func @reduce(%in: !in, %out: !out) -> !out {
  %start = arith.constant ${['0.0', '0xFFF0000000000000' if T == 'f64' else '0xFF800000'][OP == 'max']} : !wide
  %filled = linalg.fill ins(%start : !wide) outs(%out : !out) -> !out
  %result = linalg.reduce ins(%in : !in) outs(%filled : !out) dimensions = [${AXIS}]
    (%element: ${T}, %total: !wide) {
      %term = arith.${'extf' if T in ['f16', 'bf16'] else 'bitcast'} %element : ${T} to !wide
      %next = arith.${'addf' if OP == 'sum' else 'maximumf' if OP == 'max' else 'OP_must_be_sum_or_max'} %total, %term : !wide
      linalg.yield %next : !wide
    }
  return %result : !out
}
