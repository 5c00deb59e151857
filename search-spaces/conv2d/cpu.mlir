!op = !transform.any_op

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    // A pad of nothing folds away.
    transform.apply_patterns to %root { transform.apply_patterns.canonicalization } : !op
    %op = transform.structured.match ops{["linalg.conv_2d_nhwc_hwcf"]} in %root : (!op) -> !op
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

    // Packing the input takes the pad in. Otherwise it is still there, and makes a padded copy.
    %pad = transform.structured.match ops{["tensor.pad"]} in %root : (!op) -> !op
    transform.tiletune.cpu.map %pad {
      tile_sizes = [1, 1, 0, 0], total_num_threads = 16, desired_bit_alignment = 512,
      prefetch_bytes = 1024
    } : !op
    transform.yield
  }
}
