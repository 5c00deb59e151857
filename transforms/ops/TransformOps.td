// docs/kernel-ops.md is the manual of these ops.

include "mlir/Dialect/Transform/IR/TransformDialect.td"
include "mlir/Dialect/Transform/Interfaces/TransformInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

class TiletuneOp<string mnemonic, list<Trait> traits>
    : Op<Transform_Dialect, "tiletune." # mnemonic,
         [TransformOpInterface, TransformEachOpTrait] # traits> {
  let cppNamespace = "::tiletune::ops";
  let assemblyFormat = "$target attr-dict `:` type($target)";
  let extraClassDeclaration = [{
    ::mlir::DiagnosedSilenceableFailure applyToOne(
        ::mlir::transform::TransformRewriter &rewriter, ::mlir::Operation *target,
        ::mlir::transform::ApplyToEachResultList &results,
        ::mlir::transform::TransformState &state);
  }];
}

// Replaces its target with finished loops. Values are checked when it is applied, so that a bad
// one rejects a candidate, and is no error in the schedule.
class KernelOp<string mnemonic, dag attributes>
    : TiletuneOp<mnemonic, [FunctionalStyleTransformOpTrait, MemoryEffectsOpInterface]> {
  let arguments = !con((ins TransformHandleTypeInterface:$target), attributes);
}

class SizesAttr<int count> : ConfinedAttr<I64ArrayAttr, [ArrayCount<count>]>;
class NumberAttr<int value> : DefaultValuedOptionalAttr<I64Attr, !cast<string>(value)>;
class FlagAttr<string value> : DefaultValuedOptionalAttr<BoolAttr, value>;

def CpuMapOp : KernelOp<"cpu.map", (ins
    I64ArrayAttr:$tile_sizes, OptionalAttr<I64ArrayAttr>:$step_sizes,
    OptionalAttr<I64ArrayAttr>:$order, I64Attr:$total_num_threads, I64Attr:$desired_bit_alignment,
    NumberAttr<0>:$prefetch_bytes)>;

def GpuMapOp : KernelOp<"gpu.map", (ins
    I64ArrayAttr:$tile_sizes, OptionalAttr<I64ArrayAttr>:$order, I64Attr:$total_num_threads,
    I64Attr:$desired_bit_alignment, FlagAttr<"true">:$staged, NumberAttr<1>:$blocks_per_sm)>;

def CpuReduceOp : KernelOp<"cpu.reduce", (ins
    I64Attr:$total_num_threads, I64Attr:$desired_bit_alignment, NumberAttr<1>:$streams,
    NumberAttr<1>:$unroll, NumberAttr<1>:$splits, NumberAttr<0>:$prefetch_bytes)>;

def GpuReduceOp : KernelOp<"gpu.reduce", (ins
    I64Attr:$total_num_threads, I64Attr:$desired_bit_alignment, I64Attr:$threads_per_result,
    NumberAttr<1>:$unroll, NumberAttr<1>:$splits, NumberAttr<1>:$blocks_per_sm)>;

def CpuContractOp : KernelOp<"cpu.contract", (ins
    SizesAttr<3>:$tile_sizes, SizesAttr<2>:$pack_sizes, FlagAttr<"false">:$pack_lhs,
    FlagAttr<"true">:$pack_rhs, FlagAttr<"true">:$rows_outermost, NumberAttr<4>:$unroll,
    FlagAttr<"true">:$prefetch_lhs, FlagAttr<"false">:$prefetch_rhs)>;

def GpuContractOp : KernelOp<"gpu.contract", (ins
    SizesAttr<3>:$tile_sizes, SizesAttr<2>:$warp_tile_sizes,
    NumberAttr<128>:$desired_bit_alignment, NumberAttr<1>:$splits, NumberAttr<1>:$group_m,
    NumberAttr<1>:$blocks_per_sm)>;

def DeferPassesOp
    : TiletuneOp<"defer_passes", [DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let arguments = (ins TransformHandleTypeInterface:$target, StrAttr:$pipeline);
  let assemblyFormat = "$pipeline `for` $target attr-dict `:` type($target)";
}
