#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tiletune::inline transforms_targets_cpu {

/// If `kernel` packs constant operands, lets `phaseSymbol` choose between that and the rest.
void splitIntoPhases(mlir::func::FuncOp kernel);

} // namespace tiletune::inline transforms_targets_cpu
