#pragma once

#include "llvm/Support/LogicalResult.h"

namespace mlir {
namespace func {
class FuncOp;
} // namespace func
namespace gpu {
class LaunchOp;
} // namespace gpu
} // namespace mlir

namespace tiletune {

/// On a launch, the extents of the loops that were folded into its grid's x.
inline constexpr const char *tilesAttribute = "tiletune.tiles";
/// On a loop over blocks, and then on its launch: how many blocks the registers of a multiprocessor
/// must suffice for. An i32; 1 if absent.
inline constexpr const char *blocksPerSmAttribute = "tiletune.blocks_per_sm";

/// Puts all the work of a bufferized `kernel` into gpu.launch ops at its top level. Loops with a
/// GPU mapping get that mapping; other parallel work gets one thread per element; the rest runs on
/// a single thread.
llvm::LogicalResult mapToLaunches(mlir::func::FuncOp kernel);

/// Distributes the thread and warp loops of `launch` and places its allocations in shared or local
/// memory. If `chooseBlock`, the block becomes the smallest that the loops fit in.
llvm::LogicalResult mapToThreads(mlir::gpu::LaunchOp launch, bool chooseBlock);

} // namespace tiletune
