// The same tiling as on tensors, in place on buffers.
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
    %tile, %blocks = transform.structured.tile_using_forall %op tile_sizes [${tile}, ${tile}]
      (mapping = [#gpu.block<y>, #gpu.block<x>]) : (!op) -> (!op, !op)
    %piece, %threads = transform.structured.tile_using_forall %tile num_threads [${rows}, 16]
      (mapping = [#gpu.thread<y>, #gpu.thread<x>]) : (!op) -> (!op, !op)
    transform.yield
  }
}
