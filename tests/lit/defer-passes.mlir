// RUN: sed 's/PASSES/cse/' %s | tune-compile - --emit scheduled | FileCheck %s
// RUN: sed 's/PASSES/no-such-pass/' %s | not tune-compile - 2>&1 | FileCheck %s --check-prefix=BAD

// CHECK: tiletune.deferred_passes = ["canonicalize", "cse"]
// BAD: compile_error: cannot parse the passes 'no-such-pass'
func.func @copy(%in: tensor<8xf32>, %out: tensor<8xf32>) -> tensor<8xf32> {
  %result = linalg.copy ins(%in : tensor<8xf32>) outs(%out : tensor<8xf32>)
    -> tensor<8xf32>
  return %result : tensor<8xf32>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    transform.tiletune.defer_passes "canonicalize" for %root : !op
    transform.tiletune.defer_passes "" for %root : !op
    transform.tiletune.defer_passes "PASSES" for %root : !op
    transform.yield
  }
}
