#pragma once

#include "core/Signature.h"

#include "mlir/IR/Value.h"

namespace tiletune::inline transforms_payload {

/// If `argument` is a memref that cannot be contiguous with the shape of `operand`, gives `operand`
/// the view, and the shape of the flat buffer that ends with the view's last element. Dynamic
/// strides and offsets are the least that keep the elements apart.
llvm::LogicalResult describeView(mlir::BlockArgument argument, Operand &operand);

/// Makes `argument` the flat buffer of `operand`, and has its users take the view of that.
void receiveAsFlatBuffer(mlir::BlockArgument argument, const Operand &operand,
                         const StridedView &view);

} // namespace tiletune::inline transforms_payload
