// Rows of 1003 floats start anywhere in a cache line, and are still written in aligned vectors.
// RUN: tune-compile %s --emit bufferized | FileCheck %s

// CHECK: scf.forall (%{{.*}}) in (4)
// CHECK: memref.prefetch
// CHECK: scf.if
// CHECK: vector.load {{.*}} : memref<8000xf32>, vector<16xf32>
// CHECK: vector.store {{.*}} {alignment = 64 : i64} : memref<8024xf32>, vector<16xf32>
// CHECK: } else {
// CHECK: vector.maskedload
// CHECK: vector.maskedstore
func.func @pad(%in: tensor<8x1000xf32>) -> tensor<8x1003xf32> {
  %one = arith.constant 1.0 : f32
  %padded = tensor.pad %in low[0, 1] high[0, 2] {
  ^bb0(%i: index, %j: index):
    tensor.yield %one : f32
  } : tensor<8x1000xf32> to tensor<8x1003xf32>
  return %padded : tensor<8x1003xf32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %op = transform.structured.match ops{["tensor.pad"]} in %root : (!op) -> !op
    transform.tiletune.cpu.map %op {
      tile_sizes = [1, 0], total_num_threads = 4, desired_bit_alignment = 512, prefetch_bytes = 256
    } : !op
    transform.yield
  }
}
