#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tiletune::inline transforms_targets_gpu {

/// The host cannot reach a GPU's memory. So a top-level op that makes a scalar or a vector from
/// memory gets a one-thread loop, which the sequential ops after it join. Values that are used
/// later are handed on through buffers. Stack buffers move to the heap too.
void moveScalarsToDevice(mlir::func::FuncOp function);

} // namespace tiletune::inline transforms_targets_gpu
