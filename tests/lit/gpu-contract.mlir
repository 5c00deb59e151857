// The accumulators are carried along k, and the output is touched only after that loop.
// RUN: tune-compile %s --target cuda --emit bufferized | FileCheck %s

// CHECK: scf.forall (%{{.*}}) in (2, 2)
// CHECK: scf.forall (%{{.*}}) in (128)
// CHECK: %{{[0-9]+}}:16 = scf.for
// CHECK-NOT: memref<16384xf32>
// CHECK: gpu.barrier
// CHECK-COUNT-2: nvgpu.ldmatrix {{.*}} transpose = false
// CHECK-COUNT-2: nvgpu.ldmatrix {{.*}} transpose = true
// CHECK-COUNT-8: nvvm.mma.sync
// CHECK-NOT: memref<16384xf32>
// CHECK: scf.yield
// CHECK: vector.store {{.*}} memref<16384xf32>
!a = tensor<128x64xf16>
!b = tensor<64x128xf16>
!c = tensor<128x128xf32>
func.func @matmul(%a: !a, %b: !b, %c: !c) -> !c {
  %result = linalg.matmul ins(%a, %b : !a, !b) outs(%c : !c) -> !c
  return %result : !c
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    transform.tiletune.gpu.contract %op {tile_sizes = [64, 64, 16], warp_tile_sizes = [32, 32]} : !op
    transform.yield
  }
}
