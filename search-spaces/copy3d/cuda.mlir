!op = !transform.any_op

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %copy = transform.structured.match ops{["linalg.copy"]} in %root : (!op) -> !op

    // A linear mapping puts every block on the grid's x axis, the only one that goes past 65535.
    %tile, %blocks = transform.structured.tile_using_forall %copy
      tile_sizes [1, ${tile_1}, ${tile_2}]
      (mapping = [#gpu.block<linear_dim_2>, #gpu.block<linear_dim_1>, #gpu.block<linear_dim_0>])
      : (!op) -> (!op, !op)

    %threads, %piece = transform.structured.gpu.map_copy_to_threads %tile
      total_num_threads = ${total_num_threads} desired_bit_alignment = ${desired_bit_alignment}
      : (!op) -> (!op, !op)
    transform.structured.vectorize %piece : !op
    transform.yield
  }
}
