!op = !transform.any_op

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %copy = transform.structured.match ops{["linalg.copy"]} in %root : (!op) -> !op

    %chunk, %chunks = transform.structured.tile_using_forall %copy
      num_threads [128] : (!op) -> (!op, !op)
    %tile, %tiles:3 = transform.structured.tile_using_for %chunk
      tile_sizes [1, 2, 512] : (!op) -> (!op, !op, !op, !op)
    %vector, %vectors:2 = transform.structured.tile_using_for %tile
      tile_sizes [0, 1, 8] : (!op) -> (!op, !op, !op)
    transform.structured.vectorize %vector : !op
    transform.yield
  }
}
