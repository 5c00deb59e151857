!op = !transform.any_op

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    transform.tiletune.cpu.contract %op {
      tile_sizes = [${tile_m}, ${tile_n}, ${tile_k}],
      pack_sizes = [${pack_m}, ${pack_n}],
      pack_lhs = ${packed == 'both'},
      pack_rhs = ${packed != 'neither'},
      rows_outermost = ${outermost == 'rows'},
      unroll = ${unroll},
      prefetch_lhs = ${prefetch in ['left', 'both']},
      prefetch_rhs = ${prefetch in ['right', 'both']}
    } : !op
    transform.yield
  }
}
