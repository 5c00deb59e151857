#pragma once

#include "mlir/Dialect/Transform/IR/TransformDialect.h"
#include "mlir/Dialect/Transform/Interfaces/TransformInterfaces.h"

#define GET_OP_CLASSES
#include "TransformOps.h.inc"

namespace tiletune::ops {

/// Adds `pipeline` to the passes that run on `payload` once it is mapped.
void deferPasses(mlir::Operation *payload, llvm::StringRef pipeline);

} // namespace tiletune::ops
