#pragma once

#include "transforms/support/PassRunner.h"

#include "mlir/IR/BuiltinOps.h"

namespace tiletune::inline transforms_lowering {

/// Rewrites the math ops that the stock conversions lack or get wrong, and then runs the pipeline
/// `conversions`. Does nothing to a module without math ops.
llvm::LogicalResult lowerMath(mlir::ModuleOp module, PassRunner &passRunner,
                              llvm::StringRef conversions);

} // namespace tiletune::inline transforms_lowering
