#pragma once

#include "transforms/support/PassRunner.h"

#include "mlir/IR/BuiltinOps.h"

namespace tiletune::inline transforms_payload {

/// Turns any TOSA ops into linalg, tensor, arith and scf ops, with MLIR's own passes.
llvm::LogicalResult lowerTosa(mlir::ModuleOp module, PassRunner &passRunner);

} // namespace tiletune::inline transforms_payload
