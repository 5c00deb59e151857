// The pass works on a schedule of upstream ops, and on 16-bit floats, for which x86 has no such store.
// REQUIRES: x86_64
// RUN: tune-compile %s --arch haswell --emit asm | FileCheck %s

// CHECK: vmovnt
// CHECK: {{lock|mfence}}
func.func @copy(%in: tensor<4096xf16>, %out: tensor<4096xf16>) -> tensor<4096xf16> {
  %result = linalg.copy ins(%in : tensor<4096xf16>) outs(%out : tensor<4096xf16>)
    -> tensor<4096xf16>
  return %result : tensor<4096xf16>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.copy"]} in %root : (!op) -> !op
    %piece, %loop = transform.structured.tile_using_for %op tile_sizes [16] : (!op) -> (!op, !op)
    transform.structured.vectorize %piece : !op
    transform.tiletune.defer_passes "tiletune-stream-stores" for %root : !op
    transform.yield
  }
}
