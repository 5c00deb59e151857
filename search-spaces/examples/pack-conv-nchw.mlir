// Packs the output and the input channels.
!image = tensor<1x16x10x10xf32>
!filter = tensor<32x16x3x3xf32>
!out = tensor<1x32x8x8xf32>
func.func @conv(%image: !image, %filter: !filter, %out: !out) -> !out {
  %r = linalg.conv_2d_nchw_fchw ins(%image, %filter : !image, !filter) outs(%out : !out) -> !out
  return %r : !out
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.conv_2d_nchw_fchw"]} in %root : (!op) -> !op
    %packed = transform.structured.pack %op packed_sizes = [0, ${f}, 0, 0, ${c}, 0, 0]
      : (!op) -> !op
    transform.yield
  }
}
