// A scalar, and a memref that is updated in place.
func.func @axpy(%alpha: f64, %x: memref<1009xf64>, %y: memref<1009xf64>) {
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%x : memref<1009xf64>) outs(%y : memref<1009xf64>) {
  ^bb0(%a: f64, %b: f64):
    %scaled = arith.mulf %alpha, %a : f64
    %sum = arith.addf %scaled, %b : f64
    linalg.yield %sum : f64
  }
  return
}
