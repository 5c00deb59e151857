#pragma once

#include "transforms/support/PassRunner.h"

#include "mlir/IR/BuiltinOps.h"

namespace tiletune::inline transforms_lowering {

/// Bufferizes whatever the schedule left on tensors. No memref.dealloc remains.
llvm::LogicalResult bufferize(mlir::ModuleOp module, PassRunner &passRunner);

} // namespace tiletune::inline transforms_lowering
