#pragma once

// Each generator emits the whole of one computation, or refuses. docs/kernel-ops.md explains the
// options, which are the attributes of the transform ops.

#include "transforms/kernels/Computation.h"
#include "transforms/kernels/Emitter.h"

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

struct MapOptions {
  Sizes tiles;
  Sizes order; ///< Empty for the op's own.
  std::int64_t threads = 1;
  std::int64_t vectorBits = 128;
  Sizes steps;                    ///< CPU only; may be empty.
  std::int64_t prefetchBytes = 0; ///< CPU only.
  bool staged = false;            ///< GPU only.
  std::int64_t blocksPerSm = 1;   ///< GPU only.
};

llvm::Error mapOnCpu(Emitter &emit, Computation computation, const MapOptions &options);
llvm::Error mapOnGpu(Emitter &emit, Computation computation, const MapOptions &options);

struct ReduceOptions {
  std::int64_t threads = 1;
  std::int64_t vectorBits = 128;
  std::int64_t unroll = 1;
  std::int64_t splits = 1;
  std::int64_t streams = 1;          ///< CPU only.
  std::int64_t prefetchBytes = 0;    ///< CPU only.
  std::int64_t threadsPerResult = 1; ///< GPU only.
  std::int64_t blocksPerSm = 1;      ///< GPU only.
};

llvm::Error reduceOnCpu(Emitter &emit, Computation computation, const ReduceOptions &options);
llvm::Error reduceOnGpu(Emitter &emit, Computation computation, const ReduceOptions &options);

struct CpuContractOptions {
  Sizes tiles; ///< m, n, k
  Sizes packs; ///< m, n
  bool packLhs = false;
  bool packRhs = true;
  bool rowsOutermost = true;
  std::int64_t unroll = 1;
  bool prefetchLhs = true;
  bool prefetchRhs = false;
  std::int64_t registerBits = 128;
  std::int64_t registers = 16;
};

llvm::Error contractOnCpu(Emitter &emit, Computation computation,
                          const CpuContractOptions &options);

struct GpuContractOptions {
  Sizes tiles;     ///< m, n, k
  Sizes warpTiles; ///< m, n
  std::int64_t vectorBits = 128;
  std::int64_t splits = 1;
  std::int64_t groupRows = 1; ///< The rows of tiles that the blocks cover column by column.
  std::int64_t blocksPerSm = 1;
  bool hasTensorCores = true;
};

llvm::Error contractOnGpu(Emitter &emit, Computation computation,
                          const GpuContractOptions &options);

} // namespace tiletune::kernels
