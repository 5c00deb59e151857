// A strided convolution of bytes into 32-bit sums.
!out = tensor<2x7x7x12xi32>
func.func @conv(%image: tensor<2x15x15x5xi8>, %filter: tensor<3x3x5x12xi8>, %out: !out) -> !out {
  %r = linalg.conv_2d_nhwc_hwcf {strides = dense<2> : tensor<2xi64>}
    ins(%image, %filter : tensor<2x15x15x5xi8>, tensor<3x3x5x12xi8>) outs(%out : !out) -> !out
  return %r : !out
}
