#pragma once

#include "transforms/kernels/Options.h"

// Each generator emits the whole of one computation, or refuses.

namespace tiletune::kernels {

llvm::Error mapOnCpu(Emitter &emit, Computation computation, const MapOptions &options);
llvm::Error reduceOnCpu(Emitter &emit, Computation computation, const ReduceOptions &options);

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

} // namespace tiletune::kernels
