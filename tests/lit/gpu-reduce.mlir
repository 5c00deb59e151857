// Two warps share each row: five shuffles within a warp, and shared memory between them.
// RUN: tune-compile %s --target cuda --emit bufferized | FileCheck %s
// RUN: tune-compile %s --target cuda --emit asm | FileCheck %s --check-prefix PTX

// CHECK: memref.alloc() {{.*}} memref<2x4xf32, #gpu.address_space<workgroup>>
// CHECK: scf.forall (%{{.*}}) in (256)
// CHECK: scf.for
// CHECK-COUNT-2: vector.load {{.*}} vector<4xf32>
// CHECK-COUNT-5: gpu.shuffle xor
// CHECK-NOT: gpu.shuffle
// CHECK: gpu.barrier
// CHECK: vector.store {{.*}} memref<8xf32>, vector<4xf32>

// PTX: .minnctapersm 8
// PTX: .pragma "nounroll"
func.func @sums(%in: tensor<8x2048xf32>, %out: tensor<8xf32>) -> tensor<8xf32> {
  %sums = linalg.reduce {arith.addf} ins(%in : tensor<8x2048xf32>) outs(%out : tensor<8xf32>)
    dimensions = [1]
  return %sums : tensor<8xf32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.reduce"]} in %root : (!op) -> !op
    transform.tiletune.gpu.reduce %op {
      total_num_threads = 256, desired_bit_alignment = 128, threads_per_result = 64, unroll = 2,
      blocks_per_sm = 8
    } : !op
    transform.yield
  }
}
