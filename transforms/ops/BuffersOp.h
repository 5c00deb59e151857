#pragma once

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "BuffersDialect.h.inc"
#define GET_OP_CLASSES
#include "BuffersOp.h.inc"

namespace tiletune::ops {

/// The one-dimensional memref that holds the elements of a tensor or memref of static shape.
mlir::MemRefType flatTypeOf(mlir::Type shaped);
/// The buffer of a memref that has a FlatLayout, as one dimension.
mlir::Value flatten(mlir::OpBuilder &builder, mlir::Value buffer);

} // namespace tiletune::ops
