#pragma once

#include "mlir/IR/Operation.h"

namespace tiletune::inline transforms_lowering {

/// Replaces the common functions on f32, f16 and bf16 with arithmetic, which a CPU does on whole
/// vectors. docs/kernel-ops.md lists them, with their errors.
void inlineMathFunctions(mlir::Operation *root);

} // namespace tiletune::inline transforms_lowering
