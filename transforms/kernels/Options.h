#pragma once

// The options that the CPU and GPU generators share. They are the attributes of the transform ops,
// which ops/TransformOps.td describes.

#include "transforms/kernels/Computation.h"
#include "transforms/kernels/Emitter.h"

namespace tiletune::kernels {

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

} // namespace tiletune::kernels
