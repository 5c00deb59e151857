#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace tiletune {

class Pipelines;

/// Some linalg ops have no loop form, and are taken apart into ones that have.
llvm::LogicalResult decomposeAggregates(mlir::ModuleOp module);

/// Bufferizes whatever the schedule left on tensors. No memref.dealloc remains.
llvm::LogicalResult bufferize(mlir::ModuleOp module, Pipelines &pipelines);

} // namespace tiletune
