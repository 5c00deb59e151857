#pragma once

#include "transforms/instrument/Reductions.h"

namespace tiletune::inline transforms_instrument {

/// Marks a store that the payload makes in a parallel loop.
inline constexpr const char *parallelStoreAttribute = "tiletune.parallel";

/// Infers which values suit each operand, and which kinds of data the payload allows.
PayloadFacts inferDomains(const DataFlow &flow, llvm::ArrayRef<Accumulation> accumulations,
                          mlir::ValueRange operands);

} // namespace tiletune::inline transforms_instrument
