#pragma once

// The generators of fused kernels for a GPU. Their options are the attributes of the transform ops,
// which ops/TransformOps.td describes.

#include "transforms/fusion/Rules.h"
#include "transforms/kernels/Frame.h"
#include "transforms/kernels/gpu/GpuGenerators.h"

namespace tiletune::kernels {

struct GpuRowsOptions {
  std::int64_t threads = 256;
  std::int64_t vectorBits = 128;
  std::int64_t elementsPerThread = 16;
  std::int64_t splits = 0;
};

llvm::Error rowsOnGpu(Environment &environment, const fusion::RowsForm &form,
                      const GpuRowsOptions &options);

llvm::Error fusedContractOnGpu(Environment &environment, fusion::ContractionForm form,
                               GpuContractOptions options);

struct GpuAttentionOptions {
  std::int64_t queries = 64;
  std::int64_t keys = 32;
  bool usesTma = false;
  std::int64_t stages = 2;
};

llvm::Error attentionOnGpu(Environment &environment, const fusion::AttentionForm &form,
                           const GpuAttentionOptions &options);
/// For a form that suits wgmma.
llvm::Error attentionOnHopper(Environment &environment, const fusion::AttentionForm &form,
                              const GpuAttentionOptions &options);

} // namespace tiletune::kernels
