#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace tiletune::inline transforms_payload {

/// Some linalg ops have no loop form, and are taken apart into ones that have.
llvm::LogicalResult decomposeAggregates(mlir::ModuleOp module);

} // namespace tiletune::inline transforms_payload
