!op = !transform.any_op

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %function = transform.structured.match ops{["func.func"]} in %root : (!op) -> !op
    transform.include @${mapping} failures(propagate) (%function) : (!op) -> ()
    transform.yield
  }

  transform.named_sequence private @tiletune(%function: !op {transform.readonly}) {
    %pad = transform.structured.match ops{["tensor.pad"]} in %function : (!op) -> !op
    transform.tiletune.gpu.map %pad {
      tile_sizes = [${tile_0}, ${tile_1}],
      total_num_threads = ${total_num_threads},
      desired_bit_alignment = ${desired_bit_alignment}
    } : !op
    transform.yield
  }

  // map_copy_to_threads needs a static tile with a thread for each vector of a row. So the tile
  // shrinks to the largest that divides the result and whose rows the threads can cover.
  transform.named_sequence private @upstream(%function: !op {transform.readonly}) {
    %pad = transform.structured.match ops{["tensor.pad"]} in %function : (!op) -> !op
    %tile, %blocks = transform.structured.tile_using_forall %pad tile_sizes [
        ${max([d for d in divisors(LOW + D0 + HIGH) if d <= tile_0])},
        ${max([d for d in divisors(LOW + D1 + HIGH) if d <= tile_1 and (d <= total_num_threads or d * bitwidth(T) % desired_bit_alignment == 0)])}
      ] (mapping = [#gpu.block<linear_dim_1>, #gpu.block<linear_dim_0>]) : (!op) -> (!op, !op)
    %block_pad = transform.include @unguarded_pad failures(propagate) (%function) : (!op) -> !op
    %threads, %piece = transform.structured.gpu.map_copy_to_threads %block_pad
      total_num_threads = ${total_num_threads} desired_bit_alignment = ${desired_bit_alignment}
      : (!op) -> (!op, !op)
    %thread_pad = transform.include @unguarded_pad failures(propagate) (%function) : (!op) -> !op

    // Upstream vectorizes a pad with low padding only one element at a time.
    %part, %loops:2 = transform.structured.tile_using_for %thread_pad
      tile_sizes [1, ${1 if LOW else desired_bit_alignment // bitwidth(T)}] : (!op) -> (!op, !op, !op)
    %vector_pad = transform.include @unguarded_pad failures(propagate) (%function) : (!op) -> !op
    transform.structured.vectorize %vector_pad
      vector_sizes [1, ${1 if LOW else desired_bit_alignment // bitwidth(T)}] : !op
    transform.apply_patterns to %function {
      transform.apply_patterns.vector.lower_masked_transfers
    } : !op
    transform.yield
  }

  // Tiling guards the tiles that are all padding. The masked read handles those too.
  transform.named_sequence private @unguarded_pad(%function: !op {transform.readonly}) -> !op {
    %guard = transform.structured.match ops{["scf.if"]} in %function : (!op) -> !op
    transform.scf.take_assumed_branch %guard take_else_branch : (!op) -> ()
    transform.apply_patterns to %function { transform.apply_patterns.canonicalization } : !op
    %pad = transform.structured.match ops{["tensor.pad"]} in %function : (!op) -> !op
    transform.yield %pad : !op
  }
}
