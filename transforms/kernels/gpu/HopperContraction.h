#pragma once

// The main loop of a contraction that TMA feeds and wgmma runs.

#include "transforms/kernels/gpu/ContractionTiles.h"
#include "transforms/kernels/gpu/GpuGenerators.h"

namespace tiletune::kernels {

bool suitsHopper(const Contraction &contraction, const TmaOptions &tma);

// These are for a contraction that suits.

llvm::Error checkHopperOptions(const Contraction &contraction, const GpuContractOptions &options,
                               const TmaOptions &tma);
/// The size of k, once its innermost loop is padded to whole tiles.
inline std::int64_t paddedDepthOf(const Contraction &contraction, std::int64_t tile) {
  return contraction.k.withoutLast().size() * roundUp(contraction.k.extents.back(), tile);
}
void launchHopperBlocks(Emitter &emit, const Contraction &contraction,
                        const GpuContractOptions &options, const TmaOptions &tma,
                        const Parts &parts);

} // namespace tiletune::kernels
