#pragma once

#include "mlir/IR/MLIRContext.h"

namespace tiletune {

/// Registers MLIR's dialects, transform ops and passes and ours, and loads the dialects.
void setUpContext(mlir::MLIRContext &context);

} // namespace tiletune
