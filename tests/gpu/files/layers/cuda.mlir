!op = !transform.any_op

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %group = transform.tiletune.fuse %root : (!op) -> !op
    transform.tiletune.gpu.contract %group {
      tile_sizes = [${tile_m}, ${tile_n}, 64], warp_tile_sizes = [16, 32], main_loop = "tma",
      epilogue = "${epilogue}", stages = ${stages}, splits = ${splits}, group_m = 8,
      cluster_size = ${cluster_size}, persistent_blocks = ${persistent_blocks}
    } : !op
    transform.yield
  }
}
