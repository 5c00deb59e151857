// A temporary comes from the workspace, and a strided copy needs no runtime library.
// RUN: tune-compile %s | FileCheck %s
// RUN: tune-compile %s --emit llvm | FileCheck %s --check-prefix=IR --implicit-check-not=malloc \
// RUN:   --implicit-check-not=memrefCopy

// CHECK: 4194304 bytes of workspace
// IR: define void @tiletune_entry
func.func @twice(%in: memref<1024x1024xf32>, %out: memref<1024x512xf32>) {
  %turned = memref.alloc() : memref<1024x1024xf32>
  linalg.transpose ins(%in : memref<1024x1024xf32>) outs(%turned : memref<1024x1024xf32>)
    permutation = [1, 0]
  %half = memref.subview %turned[0, 0] [1024, 512] [1, 2]
    : memref<1024x1024xf32> to memref<1024x512xf32, strided<[1024, 2]>>
  memref.copy %half, %out : memref<1024x512xf32, strided<[1024, 2]>> to memref<1024x512xf32>
  memref.dealloc %turned : memref<1024x1024xf32>
  return
}
