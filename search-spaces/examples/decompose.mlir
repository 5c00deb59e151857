// With one row of the output and of the window, a 2-D convolution becomes a 1-D one, which has a
// vector form.
!image = tensor<1x18x18x8xf32>
!filter = tensor<3x3x8x16xf32>
!out = tensor<1x16x16x16xf32>
func.func @conv(%image: !image, %filter: !filter, %out: !out) -> !out {
  %r = linalg.conv_2d_nhwc_hwcf ins(%image, %filter : !image, !filter) outs(%out : !out) -> !out
  return %r : !out
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.conv_2d_nhwc_hwcf"]} in %root : (!op) -> !op
    %row, %loops:4 = transform.structured.tile_using_for %op tile_sizes [0, 1, ${w}, ${f}, 1]
      : (!op) -> (!op, !op, !op, !op, !op)
    %line = transform.structured.decompose %row : (!op) -> !op
    transform.structured.vectorize %line : !op
    transform.yield
  }
}
