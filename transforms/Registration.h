#pragma once

#include "mlir/IR/MLIRContext.h"

namespace tiletune::inline transforms {

/// Registers MLIR's dialects, transform ops and passes and ours, and loads the dialects.
void setUpContext(mlir::MLIRContext &context);

} // namespace tiletune::inline transforms
