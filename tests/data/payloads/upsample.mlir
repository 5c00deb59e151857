// An index that is divided, which MLIR cannot tile along.
func.func @upsample(%in: tensor<16x20xf32>, %out: tensor<16x60xf32>) -> tensor<16x60xf32> {
  %r = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (i, j floordiv 3)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%in : tensor<16x20xf32>) outs(%out : tensor<16x60xf32>) {
  ^bb0(%x: f32, %y: f32):
    linalg.yield %x : f32
  } -> tensor<16x60xf32>
  return %r : tensor<16x60xf32>
}
