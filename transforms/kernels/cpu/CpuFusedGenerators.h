#pragma once

// The generators of fused kernels for the CPU. Their options are the attributes of the transform
// ops, which ops/TransformOps.td describes. Sizes are wishes, which are fitted to the kernel.

#include "transforms/fusion/Rules.h"
#include "transforms/kernels/Frame.h"

namespace tiletune::kernels {

struct CpuRowsOptions {
  std::int64_t vectors = 4;
  std::int64_t streams = 1;
  std::int64_t splits = 0;
  std::int64_t prefetchBytes = 0;
};

void rowsOnCpu(Environment &environment, const fusion::RowsForm &form,
               const CpuRowsOptions &options);

struct CpuGemmOptions {
  Sizes tiles; ///< m, n, k
  std::int64_t vectors = 0;
  bool swaps = false;
};

void gemmOnCpu(Environment &environment, fusion::ContractionForm form,
               const CpuGemmOptions &options);

struct CpuAttentionOptions {
  std::int64_t vectors = 0;
  std::int64_t keys = 64;
};

void attentionOnCpu(Environment &environment, const fusion::AttentionForm &form,
                    const CpuAttentionOptions &options);

} // namespace tiletune::kernels
