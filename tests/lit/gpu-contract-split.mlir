// Split-K, grouped blocks and blocks_per_sm. K = 160 makes three parts of 64, and the five rows of
// tiles make a group of three and a group of two.
// RUN: tune-compile %s --target cuda --emit bufferized | FileCheck %s
// RUN: tune-compile %s --target cuda --emit asm | FileCheck %s --check-prefix PTX

// CHECK: scf.forall (%{{.*}}) in (3, 5, 2)
// CHECK-DAG: arith.remui %[[POSITION:[0-9]+]], %c2
// CHECK-DAG: arith.divui %[[POSITION]], %c3
// CHECK-DAG: arith.divui %[[POSITION]], %c2
// The loop carries 16 accumulators and the 16 pairs of one step's fragments.
// CHECK: %{{[0-9]+}}:32 = scf.for {{.*}} to %c64 step %c32
// CHECK: gpu.barrier
// CHECK-COUNT-4: nvgpu.ldmatrix
// CHECK-COUNT-8: nvvm.mma.sync
// CHECK-COUNT-4: nvgpu.ldmatrix
// CHECK-COUNT-8: nvvm.mma.sync
// CHECK-NOT: nvvm.mma.sync
// CHECK: loop_annotation
// CHECK-COUNT-8: nvvm.mma.sync
// The first launch writes only the workspace, and the second reads the initial value.
// CHECK-NOT: memref<40960xf32>
// CHECK: vector.store {{.*}} memref<122880xf32>
// CHECK-NOT: memref<40960xf32>
// CHECK: tiletune.blocks_per_sm = 4
// CHECK: scf.forall
// CHECK: vector.load {{.*}} memref<122880xf32>
// CHECK: vector.load {{.*}} memref<40960xf32>
// CHECK: vector.store {{.*}} memref<40960xf32>

// PTX: .minnctapersm 4
// PTX: .pragma "nounroll"
// PTX: .minnctapersm 1
!a = tensor<320x160xf16>
!b = tensor<160x128xf16>
!c = tensor<320x128xf32>
func.func @matmul(%a: !a, %b: !b, %c: !c) -> !c {
  %result = linalg.matmul ins(%a, %b : !a, !b) outs(%c : !c) -> !c
  return %result : !c
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    transform.tiletune.gpu.contract %op {
      tile_sizes = [64, 64, 32], warp_tile_sizes = [32, 32], splits = 3, group_m = 3, blocks_per_sm = 4
    } : !op
    transform.yield
  }
}
