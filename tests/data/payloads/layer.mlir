// relu(x @ w.T + b), with a dynamic batch.
#all = affine_map<(i, j) -> (i, j)>
#column = affine_map<(i, j) -> (j)>
func.func @layer(%x: tensor<?x37xf32>, %w: tensor<50x37xf32>, %b: tensor<50xf32>) -> tensor<?x50xf32> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %rows = tensor.dim %x, %c0 : tensor<?x37xf32>
  %room = tensor.empty() : tensor<37x50xf32>
  %t = linalg.transpose ins(%w : tensor<50x37xf32>) outs(%room : tensor<37x50xf32>) permutation = [1, 0]
  %empty = tensor.empty(%rows) : tensor<?x50xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<?x50xf32>) -> tensor<?x50xf32>
  %p = linalg.matmul ins(%x, %t : tensor<?x37xf32>, tensor<37x50xf32>) outs(%zeros : tensor<?x50xf32>) -> tensor<?x50xf32>
  %y = linalg.generic {indexing_maps = [#all, #column, #all], iterator_types = ["parallel", "parallel"]}
      ins(%p, %b : tensor<?x50xf32>, tensor<50xf32>) outs(%empty : tensor<?x50xf32>) {
  ^bb0(%product: f32, %bias: f32, %unused: f32):
    %sum = arith.addf %product, %bias : f32
    %r = arith.maximumf %sum, %zero : f32
    linalg.yield %r : f32
  } -> tensor<?x50xf32>
  return %y : tensor<?x50xf32>
}
