#pragma once

#include "core/PayloadFacts.h"
#include "transforms/support/PassRunner.h"

#include "mlir/IR/BuiltinOps.h"

namespace tiletune::inline transforms_instrument {

/// Comes before the payload's parallel loops are made sequential.
void markParallelStores(mlir::ModuleOp module);

/// Gives the bufferized reference `kernel` the controls of PayloadFacts.h, and fills in `facts`.
llvm::LogicalResult instrumentReference(mlir::ModuleOp module, llvm::StringRef kernel,
                                        PassRunner &passRunner, PayloadFacts &facts);

} // namespace tiletune::inline transforms_instrument
