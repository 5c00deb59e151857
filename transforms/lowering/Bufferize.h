#pragma once

#include "transforms/support/PassRunner.h"

#include "mlir/IR/BuiltinOps.h"

namespace tiletune {

/// Bufferizes whatever the schedule left on tensors. No memref.dealloc remains.
llvm::LogicalResult bufferize(mlir::ModuleOp module, PassRunner &passRunner);

} // namespace tiletune
