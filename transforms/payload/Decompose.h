#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace tiletune {

/// Some linalg ops have no loop form, and are taken apart into ones that have.
llvm::LogicalResult decomposeAggregates(mlir::ModuleOp module);

} // namespace tiletune
