#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tiletune::inline transforms_targets_gpu {

/// The host cannot reach a GPU's memory. So each top-level op that makes a scalar from memory gets
/// a one-thread loop, and hands its result on through a buffer; stack buffers move to the heap too.
void moveScalarsToDevice(mlir::func::FuncOp function);

} // namespace tiletune::inline transforms_targets_gpu
