// docs/kernel-ops.md is the manual of these ops.

include "mlir/Dialect/Transform/IR/TransformDialect.td"
include "mlir/Dialect/Transform/Interfaces/TransformInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

class TiletuneOp<string mnemonic>
    : Op<Transform_Dialect, "tiletune." # mnemonic,
         [DeclareOpInterfaceMethods<TransformOpInterface>,
          DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let cppNamespace = "::tiletune::ops";
}

// Replaces its target with finished loops. Values are checked when it is applied, so that a bad
// one rejects a candidate, and is no error in the schedule. Each of `params` gives the value of the
// attribute, or of the entry of a list, that `param_names` has in the same place.
class KernelOp<string mnemonic, dag attributes> : TiletuneOp<mnemonic> {
  let arguments = !con((ins TransformHandleTypeInterface:$target,
                            Variadic<TransformParamTypeInterface>:$params,
                            OptionalAttr<StrArrayAttr>:$param_names), attributes);
  let results = (outs Optional<TransformHandleTypeInterface>:$kernel);
  let assemblyFormat = [{
    $target (`with` $param_names `=` `(` $params^ `:` type($params) `)`)? attr-dict
    `:` type($target) (`->` type($kernel)^)?
  }];
  let extraClassDeclaration = [{
    ::llvm::Expected<::mlir::Operation *> lower(::mlir::RewriterBase &rewriter,
                                                ::mlir::Operation *target,
                                                ::mlir::Operation *schedule);
  }];
  let extraClassDefinition = [{
    ::mlir::DiagnosedSilenceableFailure $cppClass::apply(
        ::mlir::transform::TransformRewriter &rewriter,
        ::mlir::transform::TransformResults &results, ::mlir::transform::TransformState &state) {
      return applyKernelOp(*this, results, state,
          [&](::mlir::Operation *settled, ::mlir::Operation *target, ::mlir::Operation *schedule) {
        return ::llvm::cast<$cppClass>(settled).lower(rewriter, target, schedule);
      });
    }
    void $cppClass::getEffects(
        ::llvm::SmallVectorImpl<::mlir::MemoryEffects::EffectInstance> &effects) {
      getKernelOpEffects(*this, effects);
    }
  }];
}

class SizesAttr<int count> : ConfinedAttr<I64ArrayAttr, [ArrayCount<count>]>;
class NumberAttr<int value> : DefaultValuedOptionalAttr<I64Attr, !cast<string>(value)>;
class FlagAttr<string value> : DefaultValuedOptionalAttr<BoolAttr, value>;
class ChoiceAttr<string value> : DefaultValuedOptionalAttr<StrAttr, "\"" # value # "\"">;

def CpuMapOp : KernelOp<"cpu.map", (ins
    I64ArrayAttr:$tile_sizes, OptionalAttr<I64ArrayAttr>:$step_sizes,
    OptionalAttr<I64ArrayAttr>:$order, I64Attr:$total_num_threads, I64Attr:$desired_bit_alignment,
    NumberAttr<0>:$prefetch_bytes)> {
  let summary = "Lowers an elementwise op to tiled, vectorized CPU loops";
  let description = [{
    Replaces an elementwise op, such as a copy, transpose or broadcast, or a `tensor.pad`,
    `linalg.pack` or `linalg.unpack`. Vectors run along the rows of the output. An input whose rows
    run another way is transposed in registers.

    Consumes the handle, and fails silenceably on what it cannot lower. Attributes, with defaults:

    - `tile_sizes`: for each loop; 0 for the whole loop.
    - `step_sizes` (one vector): for each loop, the elements that are unrolled into one iteration.
    - `order` (the op's own): the loops from outermost to innermost.
    - `total_num_threads`: the number of chunks that the threads of the pool share.
    - `desired_bit_alignment`: the widest vector, in bits.
    - `prefetch_bytes` (0): how far ahead each input is prefetched; 0 for not at all.
  }];
}

def GpuMapOp : KernelOp<"gpu.map", (ins
    I64ArrayAttr:$tile_sizes, OptionalAttr<I64ArrayAttr>:$order, I64Attr:$total_num_threads,
    I64Attr:$desired_bit_alignment, FlagAttr<"true">:$staged, NumberAttr<1>:$blocks_per_sm)> {
  let summary = "Lowers an elementwise op to a GPU kernel";
  let description = [{
    Replaces an elementwise op, such as a copy, transpose or broadcast, or a `tensor.pad`,
    `linalg.pack` or `linalg.unpack`. Vectors run along the rows of the output. An input whose rows
    run another way is transposed in registers.

    Consumes the handle, and fails silenceably on what it cannot lower. Attributes, with defaults:

    - `tile_sizes`: a block's tile, for each loop; 0 for the whole loop.
    - `order` (the op's own): the loops from outermost to innermost.
    - `total_num_threads`: the threads of a block.
    - `desired_bit_alignment`: the widest vector, in bits.
    - `staged` (true): stages transposed tiles in shared memory, so that stores are coalesced.
    - `blocks_per_sm` (1): limits each thread's registers so that this many blocks fit on a
      multiprocessor.
  }];
}

def CpuReduceOp : KernelOp<"cpu.reduce", (ins
    I64Attr:$total_num_threads, I64Attr:$desired_bit_alignment, NumberAttr<1>:$streams,
    NumberAttr<1>:$unroll, NumberAttr<1>:$splits, NumberAttr<0>:$prefetch_bytes)> {
  let summary = "Lowers a reduction to vectorized CPU loops";
  let description = [{
    Replaces a reduction by a sum, product, maximum, minimum or bitwise op, and fuses one
    elementwise epilogue. The order of a floating-point sum changes.

    Consumes the handle, and fails silenceably on what it cannot lower. Attributes, with defaults:

    - `total_num_threads`: the number of chunks that the threads of the pool share.
    - `desired_bit_alignment`: the widest vector, in bits.
    - `streams` (1): the rows that are read side by side.
    - `unroll` (1): the vectors that each stream loads in one iteration.
    - `splits` (1): the parts into which the innermost reduced loop is cut. Their partial results
      go to the workspace, and a second loop combines them.
    - `prefetch_bytes` (0): how far ahead each input is prefetched; 0 for not at all.
  }];
}

def GpuReduceOp : KernelOp<"gpu.reduce", (ins
    I64Attr:$total_num_threads, I64Attr:$desired_bit_alignment, I64Attr:$threads_per_result,
    NumberAttr<1>:$unroll, NumberAttr<1>:$splits, NumberAttr<1>:$blocks_per_sm)> {
  let summary = "Lowers a reduction to a GPU kernel";
  let description = [{
    Replaces a reduction by a sum, product, maximum, minimum or bitwise op, and fuses one
    elementwise epilogue. The order of a floating-point sum changes.
    Threads combine their results by warp shuffles, and beyond a warp through shared memory.

    Consumes the handle, and fails silenceably on what it cannot lower. Attributes, with defaults:

    - `total_num_threads`: the threads of a block; a power of two, at least 32.
    - `desired_bit_alignment`: the widest vector, in bits.
    - `threads_per_result`: the threads that cooperate on one result; a power of two.
    - `unroll` (1): the vectors that a thread loads in one iteration.
    - `splits` (1): the parts into which the innermost reduced loop is cut. Their partial results
      go to the workspace, and a second launch combines them.
    - `blocks_per_sm` (1): limits each thread's registers so that this many blocks fit on a
      multiprocessor.
  }];
}

def CpuContractOp : KernelOp<"cpu.contract", (ins
    SizesAttr<3>:$tile_sizes, SizesAttr<2>:$pack_sizes, FlagAttr<"false">:$pack_lhs,
    FlagAttr<"true">:$pack_rhs, FlagAttr<"true">:$rows_outermost, NumberAttr<4>:$unroll,
    FlagAttr<"true">:$prefetch_lhs, FlagAttr<"false">:$prefetch_rhs)> {
  let summary = "Lowers a contraction to cache-blocked CPU loops around a register tile";
  let description = [{
    Replaces a sum of products of two inputs, such as a matmul or a convolution, and fuses one
    elementwise epilogue. The loops are grouped into m, n and k, with n along the output's rows.

    Consumes the handle, and fails silenceably on what it cannot lower. Attributes, with defaults:

    - `tile_sizes`: m, n and k of a cache block. They are evened out over the problem.
    - `pack_sizes`: m and n of the register tile. An n of 0 fills the vector registers.
    - `pack_lhs` (false): packs the left operand's rows. Only then do pads fuse.
    - `pack_rhs` (true): packs each block of the right operand into panels.
    - `rows_outermost` (true): walks a block row by row of register tiles. `pack_lhs` needs it.
    - `unroll` (4): the unroll factor along k.
    - `prefetch_lhs` (true): prefetches the rows of the next register tile.
    - `prefetch_rhs` (false): prefetches the next block of the right operand.
  }];
}

def GpuContractOp : KernelOp<"gpu.contract", (ins
    SizesAttr<3>:$tile_sizes, SizesAttr<2>:$warp_tile_sizes,
    NumberAttr<128>:$desired_bit_alignment, NumberAttr<1>:$splits, NumberAttr<1>:$group_m,
    NumberAttr<1>:$blocks_per_sm, OptionalAttr<I64Attr>:$stages,
    ChoiceAttr<"cp.async">:$main_loop, NumberAttr<1>:$cluster_size, NumberAttr<0>:$persistent_blocks,
    ChoiceAttr<"direct">:$epilogue, FlagAttr<"false">:$tf32)> {
  let summary = "Lowers a contraction to a GPU kernel, on tensor cores where the types allow";
  let description = [{
    Replaces a sum of products of two inputs, such as a matmul or a convolution, and fuses one
    elementwise epilogue. The loops are grouped into m, n and k, with n along the output's rows.
    The operands pass through shared memory, and the accumulators stay in registers. From sm_80 on,
    f16 and bf16 with f32 accumulators use `ldmatrix` and `mma.sync`; all else uses fused
    multiply-adds. The target may also be the function of a fusion group, with any prologue and
    epilogue.

    Consumes the handle, and fails silenceably on what it cannot lower. Attributes, with defaults:

    - `tile_sizes`: m, n and k of a block's tile. k is a multiple of 16 for tensor cores, and of 4
      otherwise.
    - `warp_tile_sizes`: m and n of a warp's tile; multiples of 16 that divide the block's.
    - `desired_bit_alignment` (128): the widest copy into shared memory, in bits.
    - `splits` (1): split-K, at most 4,096. A second launch adds the partial sums in a fixed order.
    - `group_m` (1): the blocks cover this many rows of tiles at a time, column by column, for
      reuse in L2.
    - `blocks_per_sm` (1): limits each thread's registers so that this many blocks fit on a
      multiprocessor.
    - `stages` (none): swizzles the shared buffers and pipelines their copies over this many stages,
      up to 16, in place of deferred passes.
    - `main_loop` ("cp.async"): with "tma", a producer warpgroup fills the stages by TMA, and each
      other warpgroup multiplies with `wgmma`. A warp then has 16 or 32 rows, and all the columns of
      the tile. Where the GPU or the operands do not allow that, "cp.async" runs with tiles of its own.

    These apply only to the main loop "tma":

    - `cluster_size` (1): so many blocks along m share their tiles of the right operand by multicast.
    - `persistent_blocks` (0): the most blocks that are launched, each of which then computes several
      tiles; 0 for a block per tile.
    - `epilogue` ("direct"): with "tma", results go through shared memory, and are stored
      asynchronously.
    - `tf32` (false): lets tensor cores multiply f32, of which they read only 10 bits of the fraction.
  }];
}

def FuseOp : TiletuneOp<"fuse"> {
  let summary = "Normalizes the payload, and moves each fusion group into a function";
  let description = [{
    Gives the payload the shapes of the problem, and decides which of its tensors are stored. The ops
    that compute each become the private function `@group0`, `@group1` and so on, whose attribute
    `tiletune.group` names its rule: `attention`, `contraction` or `rows`. The result is a handle to
    those functions. A group that the schedule leaves alone gets its rule's op with the defaults.

    Only reads the handle, which must be the whole payload. Attributes, with defaults:

    - `shares_functions` (true): equal groups call the same function.
  }];
  let arguments = (ins TransformHandleTypeInterface:$target, FlagAttr<"true">:$shares_functions);
  let results = (outs TransformHandleTypeInterface:$groups);
  let assemblyFormat = "$target attr-dict `:` functional-type($target, $groups)";
}

def CpuRowsOp : KernelOp<"cpu.rows", (ins
    NumberAttr<4>:$vectors, NumberAttr<1>:$streams, NumberAttr<0>:$splits,
    NumberAttr<0>:$prefetch_bytes)> {
  let summary = "Lowers a fused map, reduction or row-wise chain to vectorized CPU loops";
  let description = [{
    Replaces any fusion group, or one op on tensors. A row is read from memory once.

    Consumes the handle, and fails silenceably on what it cannot lower. Attributes, with defaults:

    - `vectors` (4): the registers that each value fills in one iteration; a power of two up to 16.
    - `streams` (1): the rows that are reduced side by side, up to 16.
    - `splits` (0): the parts into which a single pass of reductions is cut; 0 for as many as few
      rows need.
    - `prefetch_bytes` (0): how far ahead each input is prefetched; 0 for not at all.
  }];
}

def GpuRowsOp : KernelOp<"gpu.rows", (ins
    NumberAttr<256>:$total_num_threads, NumberAttr<128>:$desired_bit_alignment,
    NumberAttr<16>:$elements_per_thread, NumberAttr<0>:$splits)> {
  let summary = "Lowers a fused map, reduction or row-wise chain to a GPU kernel";
  let description = [{
    Replaces any fusion group, or one op on tensors. A row stays in registers where it fits.

    Consumes the handle, and fails silenceably on what it cannot lower. Attributes, with defaults:

    - `total_num_threads` (256): the threads of a block, unless one row needs more; a power of two.
    - `desired_bit_alignment` (128): the bits of a vector of the narrowest elements.
    - `elements_per_thread` (16): about how much of a row each thread takes.
    - `splits` (0): the parts into which a single pass of reductions is cut, with a second launch;
      0 for as many as few rows need.
  }];
}

def CpuGemmOp : KernelOp<"cpu.gemm", (ins
    OptionalAttr<SizesAttr<3>>:$tile_sizes, NumberAttr<0>:$vectors,
    FlagAttr<"false">:$swap)> {
  let summary = "Lowers a fused contraction to cache-blocked CPU loops around a register tile";
  let description = [{
    Replaces a fusion group, or one op on tensors, that sums products: a matmul in any layout or a
    convolution, with any prologue and epilogue. n is the side along which the output is contiguous.

    Consumes the handle, and fails silenceably on what it cannot lower. Attributes, with defaults:

    - `tile_sizes` ([192, 128, 512]): m, n and k of a cache block; 0 for the largest that fits.
    - `vectors` (0): the vectors in a row of the register tile, up to 6; 0 to suit the registers.
    - `swap` (false): exchanges m and n first. The weights of a layer are then read in place, and
      the output is transposed in registers.
  }];
}

def CpuAttentionOp : KernelOp<"cpu.attention", (ins NumberAttr<0>:$vectors, NumberAttr<64>:$keys)> {
  let summary = "Lowers fused attention to CPU loops with an online softmax";
  let description = [{
    Replaces a fusion group that multiplies the softmax of scores by values. It skips the tiles that
    a causal mask or a window leaves out.

    Consumes the handle, and fails silenceably on what it cannot lower. Attributes, with defaults:

    - `vectors` (0): the vectors of queries in a tile: 1, 2 or 4; 0 to suit the registers.
    - `keys` (64): about how many keys a tile has, up to 256.
  }];
}

def GpuAttentionOp : KernelOp<"gpu.attention", (ins
    NumberAttr<64>:$queries, NumberAttr<32>:$keys, ChoiceAttr<"plain">:$main_loop,
    NumberAttr<2>:$stages)> {
  let summary = "Lowers fused attention to a GPU kernel with an online softmax";
  let description = [{
    Replaces a fusion group that multiplies the softmax of scores by values, on tensor cores for f16
    and bf16. It skips the tiles that a causal mask or a window leaves out.

    Consumes the handle, and fails silenceably on what it cannot lower. Attributes, with defaults:

    - `queries` (64): those of a block, 16 for each warp.
    - `keys` (32): those of a tile; a multiple of 16.
    - `main_loop` ("plain"): with "tma", a producer warpgroup fetches keys and values by TMA, and the
      softmax overlaps the `wgmma` products. `queries` is then 64 or 128, and `keys` at most 128.
      Where the GPU or the operands do not allow that, "plain" runs with tiles of its own.
    - `stages` (2): the tiles of keys and of values in shared memory, for "tma".
  }];
}

def DeferPassesOp : TiletuneOp<"defer_passes"> {
  let summary = "Names passes to run after bufferization and GPU mapping";
  let description = [{
    The passes run on the whole payload once it is bufferized, is mapped to launches and threads,
    and its vector accesses have their proved alignment. Only reads the handle.

    - `pipeline`: written as for `mlir-opt`; may be empty. One that does not parse is a definite
      failure.
  }];
  let arguments = (ins TransformHandleTypeInterface:$target, StrAttr:$pipeline);
  let assemblyFormat = "$pipeline `for` $target attr-dict `:` type($target)";
}
