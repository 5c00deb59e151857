// Two inputs of different ranks, an index, and a result of booleans.
!in = tensor<5x1x37xi64>
!out = tensor<5x1x37xi1>
func.func @mask(%in: !in, %limit: tensor<5xi64>) -> !out {
  %empty = tensor.empty() : !out
  %r = linalg.generic {
      indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (i)>, affine_map<(i, j, k) -> (i, j, k)>],
      iterator_types = ["parallel", "parallel", "parallel"]} ins(%in, %limit : !in, tensor<5xi64>) outs(%empty : !out) {
  ^bb0(%x: i64, %y: i64, %out: i1):
    %k = linalg.index 2 : index
    %offset = arith.index_cast %k : index to i64
    %moved = arith.addi %x, %offset : i64
    %below = arith.cmpi slt, %moved, %y : i64
    linalg.yield %below : i1
  } -> !out
  return %r : !out
}
