// An op without loops of its own, after a batched matmul on the transpose of its second operand.
!t = tensor<2x24x24xf32>
func.func @attend(%q: tensor<2x24x16xf32>, %k: tensor<2x24x16xf32>, %scores: !t) -> !t {
  %s = linalg.batch_matmul indexing_maps = [affine_map<(b, m, n, k) -> (b, m, k)>,
      affine_map<(b, m, n, k) -> (b, n, k)>, affine_map<(b, m, n, k) -> (b, m, n)>]
    ins(%q, %k : tensor<2x24x16xf32>, tensor<2x24x16xf32>) outs(%scores : !t) -> !t
  %empty = tensor.empty() : !t
  %r = linalg.softmax dimension(2) ins(%s : !t) outs(%empty : !t) -> !t
  return %r : !t
}
