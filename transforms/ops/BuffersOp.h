#pragma once

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"

#include "BuffersDialect.h.inc"
#define GET_OP_CLASSES
#include "BuffersOp.h.inc"

namespace tiletune::ops {

/// The one-dimensional memref with the elements of a tensor or memref of static shape.
mlir::MemRefType flatTypeOf(mlir::Type shaped);
/// Views a memref without a layout as one-dimensional.
mlir::Value flatten(mlir::OpBuilder &builder, mlir::Value buffer);

} // namespace tiletune::ops
