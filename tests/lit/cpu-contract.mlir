// A pack size of 0 fills the registers: six rows of two vectors with AVX2, and of four with AVX-512.
// REQUIRES: x86_64
// RUN: tune-compile %s --arch haswell --emit bufferized \
// RUN:   | FileCheck %s -D#SUMS=12 -DVECTOR=8xf32
// RUN: tune-compile %s --arch skylake-avx512 --emit bufferized \
// RUN:   | FileCheck %s -D#SUMS=24 -DVECTOR=16xf32

// CHECK: memref.alloca() {{.*}} memref<16384xf32>
// CHECK: %{{[0-9]+}}:[[#SUMS]] = scf.for
// CHECK-NOT: vector.store
// CHECK: vector.fma {{.*}} vector<[[VECTOR]]>
// CHECK-NOT: vector.store
// CHECK: scf.yield
!a = tensor<60x256xf32>
!b = tensor<256x256xf32>
!c = tensor<60x256xf32>
func.func @matmul(%a: !a, %b: !b, %c: !c) -> !c {
  %result = linalg.matmul ins(%a, %b : !a, !b) outs(%c : !c) -> !c
  return %result : !c
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    transform.tiletune.cpu.contract %op {tile_sizes = [0, 128, 128], pack_sizes = [6, 0]} : !op
    transform.yield
  }
}
