// max(A * B + bias, 0), with a bias for each column. 16-bit floats are summed in f32.
!sum = ${'f32' if T in ['f16', 'bf16'] else T}
!a = tensor<${M}x${K}x${T}>
!b = tensor<${K}x${N}x${T}>
!bias = tensor<${N}x!sum>
!c = tensor<${M}x${N}x!sum>
#each = affine_map<(m, n) -> (m, n)>
#column = affine_map<(m, n) -> (n)>

func.func @matmul_bias_relu(%a: !a, %b: !b, %bias: !bias, %out: !c) -> !c {
  %zero = arith.constant 0.0 : !sum
  %empty = tensor.empty() : !c
  %zeros = linalg.fill ins(%zero : !sum) outs(%empty : !c) -> !c
  %product = linalg.matmul ins(%a, %b : !a, !b) outs(%zeros : !c) -> !c
  %result = linalg.generic {indexing_maps = [#each, #column, #each],
                            iterator_types = ["parallel", "parallel"]}
    ins(%product, %bias : !c, !bias) outs(%out : !c) {
  ^bb0(%sum: !sum, %shift: !sum, %unused: !sum):
    %shifted = arith.addf %sum, %shift : !sum
    %rectified = arith.maximumf %shifted, %zero : !sum
    linalg.yield %rectified : !sum
  } -> !c
  return %result : !c
}
