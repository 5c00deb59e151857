// A chain: fill, a mixed-precision matmul, then bias and ReLU. The result is not passed in.
!a = tensor<96x40xf16>
!b = tensor<40x72xf16>
!c = tensor<96x72xf32>
func.func @dense(%a: !a, %b: !b, %bias: tensor<72xf32>) -> !c {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : !c
  %init = linalg.fill ins(%zero : f32) outs(%empty : !c) -> !c
  %product = linalg.matmul ins(%a, %b : !a, !b) outs(%init : !c) -> !c
  %r = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%product, %bias : !c, tensor<72xf32>) outs(%empty : !c) {
  ^bb0(%x: f32, %y: f32, %out: f32):
    %sum = arith.addf %x, %y : f32
    %relu = arith.maximumf %sum, %zero : f32
    linalg.yield %relu : f32
  } -> !c
  return %r : !c
}
