// A scalar result, scaled by a value that is read from memory.
func.func @dot(%x: tensor<1000xf32>, %y: tensor<1000xf32>, %scale: tensor<f32>) -> f32 {
  %zero = arith.constant dense<0.0> : tensor<f32>
  %sum = linalg.dot ins(%x, %y : tensor<1000xf32>, tensor<1000xf32>) outs(%zero : tensor<f32>) -> tensor<f32>
  %a = tensor.extract %sum[] : tensor<f32>
  %b = tensor.extract %scale[] : tensor<f32>
  %r = arith.mulf %a, %b : f32
  return %r : f32
}
