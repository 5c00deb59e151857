#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace tiletune::inline transforms_payload {

/// MLIR can take a softmax apart only on tensors, so this has each one on memrefs work on those.
void moveSoftmaxToTensors(mlir::ModuleOp module);

/// Some linalg ops have no loop form, and are taken apart into ones that have.
llvm::LogicalResult decomposeAggregates(mlir::ModuleOp module);

} // namespace tiletune::inline transforms_payload
