#pragma once

#include <cstdint>

namespace mlir {
class DialectRegistry;
} // namespace mlir

namespace tiletune {

/// Registers the transform.tiletune ops, and the dialect that they emit.
void registerTransformOps(mlir::DialectRegistry &registry);

/// On the payload's module: the passes that transform.tiletune.defer_passes has asked for.
inline constexpr const char *deferredPassesAttribute = "tiletune.deferred_passes";
/// On the schedule's module: the width in bits and the number of the CPU's vector registers.
inline constexpr const char *vectorRegistersAttribute = "tiletune.vector_registers";

/// On the schedule's module, and on the payload's while it is lowered: the GPU is older than sm_80,
/// so it has neither cp.async nor the mma.sync that we emit.
inline constexpr const char *beforeAmpereAttribute = "tiletune.before_sm_80";

} // namespace tiletune
