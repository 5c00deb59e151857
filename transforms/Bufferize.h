#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace tiletune {

class Pipelines;

/// Bufferizes whatever the schedule left on tensors. No memref.dealloc remains.
llvm::LogicalResult bufferize(mlir::ModuleOp module, Pipelines &pipelines);

} // namespace tiletune
