#pragma once

#include "llvm/Support/LogicalResult.h"

#include <cstdint>

namespace mlir {
class DialectRegistry;
class Operation;
} // namespace mlir

namespace tiletune::inline transforms_ops {

/// Registers the transform.tiletune ops, and the dialect that they emit.
void registerTransformOps(mlir::DialectRegistry &registry);

/// Gives each fusion group of `payload` that has no kernel yet its rule's, with the defaults. Then
/// puts the kernels in the places of their calls.
llvm::LogicalResult lowerRemainingGroups(mlir::Operation *payload, mlir::Operation *schedule);

} // namespace tiletune::inline transforms_ops
