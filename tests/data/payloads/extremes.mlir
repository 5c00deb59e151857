// One op with two results, on integers.
!out = tensor<33xi16>
func.func @extremes(%in: tensor<33x130xi16>, %low: !out, %high: !out) -> (!out, !out) {
  %r:2 = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i)>],
      iterator_types = ["parallel", "reduction"]} ins(%in : tensor<33x130xi16>) outs(%low, %high : !out, !out) {
  ^bb0(%x: i16, %a: i16, %b: i16):
    %least = arith.minsi %x, %a : i16
    %most = arith.maxsi %x, %b : i16
    linalg.yield %least, %most : i16, i16
  } -> (!out, !out)
  return %r#0, %r#1 : !out, !out
}
