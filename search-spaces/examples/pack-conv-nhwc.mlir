// Packs the output and the input channels.
!image = tensor<1x10x10x16xf32>
!filter = tensor<3x3x16x32xf32>
!out = tensor<1x8x8x32xf32>
func.func @conv(%image: !image, %filter: !filter, %out: !out) -> !out {
  %r = linalg.conv_2d_nhwc_hwcf ins(%image, %filter : !image, !filter) outs(%out : !out) -> !out
  return %r : !out
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.conv_2d_nhwc_hwcf"]} in %root : (!op) -> !op
    %packed = transform.structured.pack %op packed_sizes = [0, 0, 0, ${f}, 0, 0, ${c}]
      : (!op) -> !op
    transform.yield
  }
}
