#pragma once

#include "core/Protocol.h"

#include "mlir/IR/BuiltinOps.h"

namespace tiletune::inline transforms_lowering {

/// Ok, or the status of a module that has something which cannot be lowered for `machine`. The
/// reason is emitted as a diagnostic.
Status checkSupported(mlir::ModuleOp module, const Machine &machine);

} // namespace tiletune::inline transforms_lowering
