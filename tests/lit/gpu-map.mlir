// A pad of three shifts every vector. Each is put together from two aligned loads, and no access
// is masked, not even in the ragged tiles.
// RUN: tune-compile %s --target cuda --emit asm | FileCheck %s \
// RUN:   --implicit-check-not="{{(ld|st).global(.nc)?.(v2|b)}}"

// CHECK: .maxntid 64, 1, 1
// CHECK-NEXT: .minnctapersm 16
// CHECK-COUNT-2: ld.global.nc.v4.b32
// CHECK: st.global.v4.b32
func.func @pad(%in: tensor<9x1000xf16>) -> tensor<9x1008xf16> {
  %zero = arith.constant 0.0 : f16
  %padded = tensor.pad %in low[0, 3] high[0, 5] {
  ^bb0(%i: index, %j: index):
    tensor.yield %zero : f16
  } : tensor<9x1000xf16> to tensor<9x1008xf16>
  return %padded : tensor<9x1008xf16>
}

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %op = transform.structured.match ops{["tensor.pad"]} in %root : (!op) -> !op
    transform.tiletune.gpu.map %op {
      tile_sizes = [2, 256], total_num_threads = 64, desired_bit_alignment = 128, blocks_per_sm = 16
    } : !op
    transform.yield
  }
}
