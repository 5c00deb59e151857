// Four parts leave their sums in the workspace, and a second loop adds them to the output.
// RUN: tune-compile %s --emit bufferized | FileCheck %s

// CHECK: func.func @tiletune_kernel({{.*}} memref<2048xi8>
// CHECK: scf.forall (%{{.*}}) in (4)
// CHECK: memref.alloca() {{.*}} memref<128xf32>
// CHECK-COUNT-2: vector.load {{.*}} memref<12800xf32>, vector<8xf32>
// CHECK: vector.store {{.*}} memref<512xf32>
// CHECK: vector.load {{.*}} memref<512xf32>
func.func @sums(%in: tensor<100x128xf32>, %out: tensor<128xf32>) -> tensor<128xf32> {
  %sums = linalg.reduce {arith.addf} ins(%in : tensor<100x128xf32>) outs(%out : tensor<128xf32>)
    dimensions = [0]
  return %sums : tensor<128xf32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.reduce"]} in %root : (!op) -> !op
    transform.tiletune.cpu.reduce %op {
      total_num_threads = 1, desired_bit_alignment = 256, streams = 2, splits = 4
    } : !op
    transform.yield
  }
}
