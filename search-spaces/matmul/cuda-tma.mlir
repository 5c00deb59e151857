!op = !transform.any_op

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    transform.tiletune.gpu.contract %op {
      tile_sizes = [${tile_m}, ${tile_n}, ${tile_k}],
      warp_tile_sizes = [${pack_m}, ${pack_n}],
      splits = ${splits},
      group_m = ${group_m},
      blocks_per_sm = ${blocks_per_sm},
      stages = ${stages},
      main_loop = "${'tma' if tma else 'cp.async'}",
      epilogue = "${'tma' if tma_store else 'direct'}",
      cluster_size = ${cluster_size},
      persistent_blocks = ${persistent_blocks}
    } : !op
    transform.yield
  }
}
