#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace tiletune::inline transforms_payload {

/// Makes a bufferized payload's reductions quick enough to serve as the reference: parallel loops
/// move inside and onto threads. Each result still sums its terms in the payload's own order.
void speedUpReductions(mlir::ModuleOp module);

} // namespace tiletune::inline transforms_payload
