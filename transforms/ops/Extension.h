#pragma once

#include <cstdint>

namespace mlir {
class DialectRegistry;
} // namespace mlir

namespace tiletune::inline transforms_ops {

/// Registers the transform.tiletune ops, and the dialect that they emit.
void registerTransformOps(mlir::DialectRegistry &registry);

} // namespace tiletune::inline transforms_ops
