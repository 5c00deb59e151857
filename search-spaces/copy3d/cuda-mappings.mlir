!op = !transform.any_op

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %copy = transform.structured.match ops{["linalg.copy"]} in %root : (!op) -> !op
    transform.include @${mapping} failures(propagate) (%copy) : (!op) -> ()
    transform.yield
  }

  transform.named_sequence private @tiletune(%copy: !op {transform.consumed}) {
    transform.tiletune.gpu.map %copy {
      tile_sizes = [1, ${tile_1}, ${tile_2}],
      total_num_threads = ${total_num_threads},
      desired_bit_alignment = ${desired_bit_alignment}
    } : !op
    transform.yield
  }

  // map_copy_to_threads needs a static tile with a thread for each vector of a row. So the tile
  // shrinks to the largest that divides the array and whose rows the threads can cover. Where the
  // tile's vectors do not divide among the threads, the op narrows them, or declines.
  transform.named_sequence private @upstream(%copy: !op {transform.consumed}) {
    %tile, %blocks = transform.structured.tile_using_forall %copy tile_sizes [
        1,
        ${max([d for d in divisors(D1) if d <= tile_1])},
        ${max([d for d in divisors(D2) if d <= tile_2 and (d <= total_num_threads or d * bitwidth(T) % desired_bit_alignment == 0)])}
      ] (mapping = [#gpu.block<linear_dim_2>, #gpu.block<linear_dim_1>, #gpu.block<linear_dim_0>])
      : (!op) -> (!op, !op)
    %threads, %piece = transform.structured.gpu.map_copy_to_threads %tile
      total_num_threads = ${total_num_threads} desired_bit_alignment = ${desired_bit_alignment}
      : (!op) -> (!op, !op)
    transform.structured.vectorize %piece : !op
    transform.yield
  }
}
