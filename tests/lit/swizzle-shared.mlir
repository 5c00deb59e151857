// RUN: tune-compile %s --emit scheduled 2>%t | FileCheck %s
// RUN: FileCheck %s --check-prefix=WARNING < %t

memref.global "private" @tile : memref<16x32xf16, 3>
memref.global "private" @loose : memref<16x32xf16, 3>

func.func @accesses(%rows: memref<1xi64>) {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %loaded = memref.load %rows[%c0] : memref<1xi64>
  // CHECK: %[[ROW:.*]] = arith.index_cast
  %row = arith.index_cast %loaded : i64 to index
  %tile = memref.get_global @tile : memref<16x32xf16, 3>

  // Rows of 64 bytes have four chunks, and two of them fill the banks.
  // CHECK: %[[PAIR:.*]] = arith.divui %[[ROW]], %c2
  // CHECK: %[[PHASE:.*]] = arith.remui %[[PAIR]], %c4
  // CHECK: %[[BITS:.*]] = arith.muli %[[PHASE]], %c8
  // CHECK: %[[COLUMN:.*]] = arith.xori %c8, %[[BITS]]
  // CHECK: vector.load %{{.*}}[%[[ROW]], %[[COLUMN]]]
  %0 = vector.load %tile[%row, %c8] {alignment = 16} : memref<16x32xf16, 3>, vector<8xf16>

  // An access that may straddle chunks keeps its buffer as it is.
  // CHECK-NOT: arith.xori
  // WARNING: [[@LINE+2]]:3: warning: a shared buffer is not swizzled
  %loose = memref.get_global @loose : memref<16x32xf16, 3>
  vector.store %0, %loose[%row, %row] : memref<16x32xf16, 3>, vector<8xf16>
  return
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.consumed}) {
    transform.apply_registered_pass "tiletune-swizzle-shared" to %root
      : (!op) -> !op
    transform.yield
  }
}
