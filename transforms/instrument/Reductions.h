#pragma once

#include "core/PayloadFacts.h"
#include "transforms/instrument/DataFlow.h"

namespace tiletune::inline transforms_instrument {

/// A running value, which loops carry in a register or in memory.
struct Accumulation {
  mlir::Value running;                        ///< What an iteration starts from.
  mlir::Operation *update = nullptr;          ///< Computes what it ends with.
  llvm::SmallVector<mlir::Operation *> loops; ///< Of scf.for, innermost first.
  Site::Combiner combiner = Site::Combiner::Other;
};

llvm::SmallVector<Accumulation> findAccumulations(const DataFlow &flow);

/// Maximum or Minimum for such an op, else what it does as the update of a reduction.
Site::Combiner combinerOf(mlir::Operation *op);

} // namespace tiletune::inline transforms_instrument
