// Upstream's masked vectors go lane by lane. With the pass, only those at the edge do.
// RUN: tune-compile %s --target cuda --emit asm | FileCheck %s
// RUN: grep -v tiletune.defer %s | tune-compile - --target cuda --emit asm > %t
// RUN: not grep v4.b32 %t

// CHECK-DAG: ld.global.nc.v4.b32
// CHECK-DAG: st.global.v4.b32
// CHECK-DAG: st.global.b32
func.func @copy(%in: tensor<1001xf32>, %out: tensor<1001xf32>) -> tensor<1001xf32> {
  %result = linalg.copy ins(%in : tensor<1001xf32>) outs(%out : tensor<1001xf32>)
    -> tensor<1001xf32>
  return %result : tensor<1001xf32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.copy"]} in %root : (!op) -> !op
    %piece, %loop = transform.structured.tile_using_forall %op tile_sizes [4] : (!op) -> (!op, !op)
    transform.structured.vectorize %piece vector_sizes [4] : !op
    transform.tiletune.defer_passes "tiletune-guard-edges" for %root : !op
    transform.yield
  }
}
