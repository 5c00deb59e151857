// Copies the tiles of some operands into buffers of their own.
!a = memref<128x128xf32>
!b = memref<128x128xf32>
!c = memref<128x128xf32>
func.func @matmul(%a: !a, %b: !b, %c: !c) {
  linalg.matmul ins(%a, %b : !a, !b) outs(%c : !c)
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %tile, %loops:3 = transform.structured.tile_using_for %op
      tile_sizes [${tile}, ${tile}, ${tile}] : (!op) -> (!op, !op, !op, !op)
    %promoted = transform.structured.promote %tile
      {operands_to_promote = ${operands}, use_full_tiles_by_default} : (!op) -> !op
    transform.yield
  }
}
