// GELU(x * W^T + bias) in bf16, with sums in f32.
!x = tensor<${M}x${K}xbf16>
!w = tensor<${N}x${K}xbf16>
!bias = tensor<${N}xbf16>
!sums = tensor<${M}x${N}xf32>
!y = tensor<${M}x${N}xbf16>
#each = affine_map<(m, n) -> (m, n)>

func.func @layer(%x: !x, %w: !w, %bias: !bias) -> !y {
  %zero = arith.constant 0.0 : f32
  %half = arith.constant 0.5 : f32
  %root = arith.constant 0.70710678 : f32
  %noSums = tensor.empty() : !sums
  %noResult = tensor.empty() : !y
  %zeros = linalg.fill ins(%zero : f32) outs(%noSums : !sums) -> !sums
  %sums = linalg.matmul
    indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>,
                     affine_map<(m, n, k) -> (m, n)>]
    ins(%x, %w : !x, !w) outs(%zeros : !sums) -> !sums
  %y = linalg.generic {indexing_maps = [#each, affine_map<(m, n) -> (n)>, #each],
                       iterator_types = ["parallel", "parallel"]}
    ins(%sums, %bias : !sums, !bias) outs(%noResult : !y) {
  ^bb0(%sum: f32, %narrow: bf16, %unused: bf16):
    %shift = arith.extf %narrow : bf16 to f32
    %value = arith.addf %sum, %shift : f32
    %scaled = arith.mulf %value, %root : f32
    %erf = math.erf %scaled : f32
    %halved = arith.mulf %value, %half : f32
    %result = math.fma %halved, %erf, %halved : f32
    %rounded = arith.truncf %result : f32 to bf16
    linalg.yield %rounded : bf16
  } -> !y
  return %y : !y
}
