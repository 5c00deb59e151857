#pragma once

#include "transforms/kernels/Contraction.h"
#include "transforms/kernels/cpu/CpuGenerators.h"

namespace tiletune::kernels {

/// A contraction with the sizes that it runs in on a CPU. A task has a tile of the output. It goes
/// along k a block at a time, and through each block a register tile at a time.
struct CpuContraction : Contraction {
  CpuContractOptions options;
  Lanes lanes;               ///< Along n.
  std::int64_t packRows = 1; ///< Of a register tile.
  std::int64_t packColumns = 1;
  std::int64_t tileRows = 1;
  std::int64_t tileColumns = 1;
  LoopGroup outerK;            ///< All of k's loops but the last; may be empty.
  std::int64_t blockOuter = 1; ///< A block's iterations of `outerK`,
  std::int64_t blockInner = 1; ///< and of k's last loop.
  Access partials;             ///< Holds partial results between blocks.

  std::int64_t blockDepth() const { return blockOuter * blockInner; }
};

/// One block of one task.
struct CpuBlock {
  Point origin; ///< The batch, and the block's start along k's last loop.
  Index firstRow;
  Index firstColumn;
  Index firstOuter;
  Index outerIterations;
  Index innerIterations;
  Index toNext; ///< In the right operand, from this block to the one that is likely to follow.
  Value isFirst;
  Value isLast;
  Value packedLeft;  ///< Row by row, for one register tile; may be null.
  Value packedRight; ///< In panels as wide as a register tile; may be null.
};

/// Consecutive rows or columns of a register tile.
struct Span {
  Index first;
  std::int64_t count = 1;
};

/// A line more than a block is deep, so that the rows fall into different sets of the cache.
inline std::int64_t packedRowSize(const CpuContraction &plan) {
  return roundUp(plan.blockDepth(), 16) + 16;
}

void packLeft(Emitter &emit, const CpuContraction &plan, const CpuBlock &block, const Span &rows);
void packRight(Emitter &emit, const CpuContraction &plan, const CpuBlock &block);
/// Adds the block's products to one register tile.
void multiplyTile(Emitter &emit, const CpuContraction &plan, const CpuBlock &block,
                  const Span &rows, const Span &columns);

/// Runs `body` for each `step` of the `tile` that starts at `first`, and for the rest of `size`.
void forSpans(Emitter &emit, const Index &first, std::int64_t tile, std::int64_t step,
              std::int64_t size, llvm::function_ref<void(const Span &)> body);

} // namespace tiletune::kernels
