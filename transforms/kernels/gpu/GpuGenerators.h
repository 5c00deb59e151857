#pragma once

#include "transforms/kernels/Options.h"

// Each generator emits the whole of one computation, or refuses.

namespace tiletune::kernels {

/// Refuses more blocks of `threads` than any multiprocessor holds.
inline llvm::Error checkBlocksPerSm(std::int64_t blocks, std::int64_t threads) {
  constexpr std::int64_t maxBlocks = 32;
  constexpr std::int64_t maxThreads = 2048;
  const std::int64_t most =
      std::clamp<std::int64_t>(maxThreads / roundUp(threads, warpSize), 1, maxBlocks);
  if (blocks <= most)
    return llvm::Error::success();
  return refuse("blocks_per_sm may be at most " + llvm::Twine(most) + " for blocks of " +
                llvm::Twine(threads) + " threads, not " + llvm::Twine(blocks));
}

llvm::Error mapOnGpu(Emitter &emit, Computation computation, const MapOptions &options);
llvm::Error reduceOnGpu(Emitter &emit, Computation computation, const ReduceOptions &options);

/// Of the main loop that TMA feeds.
struct TmaOptions {
  bool isAvailable = false; ///< On this GPU, and for these operands as far as the caller knows.
  std::int64_t stages = 4;
  std::int64_t clusterSize = 1;
  std::int64_t persistentBlocks = 0;
  bool storesByTma = false;
  bool allowsTf32 = false;
};

struct GpuContractOptions {
  Sizes tiles;     ///< m, n, k
  Sizes warpTiles; ///< m, n
  std::int64_t vectorBits = 128;
  std::int64_t splits = 1;
  std::int64_t groupRows = 1; ///< The rows of tiles that the blocks cover column by column.
  std::int64_t blocksPerSm = 1;
  bool hasTensorCores = true;
  std::optional<TmaOptions> tma;
};

llvm::Error contractOnGpu(Emitter &emit, Computation computation, const GpuContractOptions &given);

} // namespace tiletune::kernels
