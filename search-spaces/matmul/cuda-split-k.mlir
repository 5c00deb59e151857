// cuda-tma.mlir for spaces that have none of the parameters for TMA.
!op = !transform.any_op

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    transform.tiletune.gpu.contract %op {
      tile_sizes = [${tile_m}, ${tile_n}, ${tile_k}],
      warp_tile_sizes = [${pack_m}, ${pack_n}],
      splits = ${splits},
      group_m = ${group_m},
      blocks_per_sm = ${blocks_per_sm}
    } : !op
    transform.tiletune.defer_passes
      "tiletune-swizzle-shared,tiletune-pipeline-copies{stages=${stages}}" for %root : !op
    transform.yield
  }
}
