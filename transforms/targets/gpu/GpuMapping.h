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

namespace tiletune::inline transforms_targets_gpu {

/// On a launch, the extents of the loops that were folded into its grid's x.
inline constexpr const char *tilesAttribute = "tiletune.tiles";

/// Puts all the work of a bufferized `kernel` into gpu.launch ops at its top level. Loops with a
/// GPU mapping get that mapping; other parallel work gets one thread per element; the rest runs on
/// a single thread.
llvm::LogicalResult mapToLaunches(mlir::func::FuncOp kernel);

/// Distributes the thread and warp loops of `launch` and places its allocations in shared or local
/// memory. If `chooseBlock`, the block becomes the smallest that the loops fit in.
llvm::LogicalResult mapToThreads(mlir::gpu::LaunchOp launch, bool chooseBlock);

} // namespace tiletune::inline transforms_targets_gpu
