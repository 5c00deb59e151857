// RUN: tune-compile %s --emit scheduled | FileCheck %s

func.func @accesses(%a: memref<64x64xf16> {llvm.align = 64}, %odd: memref<64x6xf16> {llvm.align = 64},
                    %unknown: memref<64xf16>, %data: memref<1xi64>) {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %c8 = arith.constant 8 : index
  %c64 = arith.constant 64 : index
  %loaded = memref.load %data[%c0] : memref<1xi64>
  %any = arith.index_cast %loaded : i64 to index
  scf.for %i = %c0 to %c64 step %c8 {
    // Any row of 128 bytes, and a column that is a multiple of eight.
    // CHECK: vector.load {{.*}} {alignment = 16 : i64} : memref<64x64xf16>, vector<8xf16>
    %0 = vector.load %a[%any, %i] : memref<64x64xf16>, vector<8xf16>

    // CHECK: vector.store {{.*}} {alignment = 4 : i64} : memref<64x64xf16>, vector<8xf16>
    %shifted = arith.addi %i, %c2 : index
    vector.store %0, %a[%any, %shifted] : memref<64x64xf16>, vector<8xf16>

    // CHECK: vector.store %{{.*}}] : memref<64x64xf16>, vector<8xf16>
    vector.store %0, %a[%i, %any] : memref<64x64xf16>, vector<8xf16>

    // Rows of twelve bytes are aligned to four, whatever the vector's size.
    // CHECK: vector.load {{.*}} {alignment = 4 : i64} : memref<64x6xf16>, vector<6xf16>
    %1 = vector.load %odd[%any, %c0] : memref<64x6xf16>, vector<6xf16>

    // Nothing is known of this buffer's address.
    // CHECK: vector.store %{{.*}}] : memref<64xf16>, vector<6xf16>
    vector.store %1, %unknown[%i] : memref<64xf16>, vector<6xf16>

    // A view's offset counts.
    // CHECK: vector.store {{.*}} {alignment = 8 : i64} : memref<8x8xf16
    %view = memref.subview %a[1, 4] [8, 8] [1, 1]
      : memref<64x64xf16> to memref<8x8xf16, strided<[64, 1], offset: 68>>
    vector.store %0, %view[%any, %c0] : memref<8x8xf16, strided<[64, 1], offset: 68>>, vector<8xf16>
  }
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.consumed}) {
    transform.apply_registered_pass "tiletune-prove-alignment" to %root
      : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}
