// Tiles to blocks, then to threads. On the CPU the blocks are chunks of work.
!a = tensor<128x128xf32>
!b = tensor<128x128xf32>
!c = tensor<128x128xf32>
func.func @matmul(%a: !a, %b: !b, %c: !c) -> !c {
  %r = linalg.matmul ins(%a, %b : !a, !b) outs(%c : !c) -> !c
  return %r : !c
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
