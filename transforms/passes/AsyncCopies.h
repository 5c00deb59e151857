#pragma once

#include "mlir/IR/Builders.h"

namespace tiletune::inline transforms_passes {

/// If `op` stores a vector from global memory into `shared`, and cp.async can move it, replaces it
/// with that. The load may stand in an scf.if that gives zeros otherwise.
void makeCopyAsynchronous(mlir::Operation *op, mlir::Value shared);

/// Closes the group of the copies started since the last one, and returns its token.
mlir::Value commitCopies(mlir::ImplicitLocOpBuilder &builder);
/// Waits until at most `pending` groups are unfinished.
void awaitCopies(mlir::ImplicitLocOpBuilder &builder, mlir::Value token, int pending);

} // namespace tiletune::inline transforms_passes
