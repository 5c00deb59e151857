// Arithmetic straight on tensors, with math ops that the stock conversions lack, and a shift by data.
!real = tensor<8x24xf32>
!whole = tensor<8x24xi64>
!flags = tensor<8x24xi1>
func.func @powers(%x: !real, %n: !whole, %m: !whole) -> (!real, !whole, !flags) {
  %power = math.fpowi %x, %n : !real, !whole
  %big = math.ipowi %m, %n : !whole
  %shifted = arith.shrui %big, %n : !whole
  %root = math.sqrt %x : !real
  %finite = math.isfinite %root : !real
  return %power, %shifted, %finite : !real, !whole, !flags
}
