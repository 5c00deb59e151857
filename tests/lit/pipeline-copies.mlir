// RUN: tune-compile %s --emit scheduled | FileCheck %s

// CHECK: memref.global "private" @tile : memref<3x128xf32, 3>
memref.global "private" @tile : memref<128xf32, 3>

func.func @sum(%in: memref<1024xf32>, %out: memref<32xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c32 = arith.constant 32 : index
  %c128 = arith.constant 128 : index
  %c1024 = arith.constant 1024 : index
  %zero = arith.constant 0.0 : f32
  gpu.launch blocks(%x, %y, %z) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%t, %u, %v) in (%bx = %c32, %by = %c1, %bz = %c1) {
    %tile = memref.get_global @tile : memref<128xf32, 3>
    %mine = arith.muli %t, %c4 : index
    // Two iterations are started ahead.
    // CHECK: nvgpu.device_async_copy
    // CHECK: nvgpu.device_async_create_group
    // CHECK: nvgpu.device_async_copy
    // CHECK: nvgpu.device_async_create_group
    // Six more are started in a loop that carries the stage to read and the stage to fill.
    // CHECK: scf.for {{.*}} to %c6_i32{{.*}} iter_args({{[^,]*}}, %[[READ:[^ ]*]] = {{[^,]*}}, %[[FREE:[^ ]*]] =
    // CHECK: %[[STAGE:.*]] = arith.index_castui %[[READ]]
    // CHECK: nvgpu.device_async_wait {{.*}} {numGroups = 1 : i32}
    // CHECK-NEXT: gpu.barrier
    // CHECK-NOT: {{scf.if|arith.remui}}
    // CHECK: %[[TARGET:.*]] = arith.index_castui %[[FREE]]
    // CHECK: nvgpu.device_async_copy %{{.*}}, %{{.*}}[%[[TARGET]],
    // CHECK: nvgpu.device_async_create_group
    // CHECK-NOT: {{gpu.barrier|vector.store|arith.remui}}
    // CHECK: memref.load %{{.*}}[%[[STAGE]],
    // CHECK-NOT: gpu.barrier
    // CHECK: scf.yield {{.*}}, %[[READ]] :
    // The last two only use what is there. A loop of the user's own may still be unrolled.
    // CHECK-NOT: loop_annotation
    // CHECK: scf.for {{.*}} = %c6_i32{{.*}} to %c8_i32
    // CHECK: nvgpu.device_async_wait
    // CHECK-NEXT: gpu.barrier
    // CHECK-NOT: nvgpu.device_async_copy
    // CHECK: memref.load
    // CHECK-NOT: loop_annotation
    // CHECK: memref.store
    %total = scf.for %k = %c0 to %c1024 step %c128 iter_args(%sum = %zero) -> f32 {
      %from = arith.addi %k, %mine : index
      %piece = vector.load %in[%from] {alignment = 16} : memref<1024xf32>, vector<4xf32>
      vector.store %piece, %tile[%mine] {alignment = 16} : memref<128xf32, 3>, vector<4xf32>
      gpu.barrier
      %term = memref.load %tile[%t] : memref<128xf32, 3>
      %next = arith.addf %sum, %term : f32
      gpu.barrier
      scf.yield %next : f32
    }
    memref.store %total, %out[%t] : memref<32xf32>
    gpu.terminator
  }
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.consumed}) {
    transform.apply_registered_pass "tiletune-pipeline-copies" with options = {"stages" = 3} to %root
      : (!op) -> !op
    transform.yield
  }
}
