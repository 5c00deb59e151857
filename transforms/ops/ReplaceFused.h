#pragma once

#include "transforms/kernels/Frame.h"

#include "llvm/Support/Error.h"

namespace mlir {
class RewriterBase;
} // namespace mlir

namespace tiletune::ops {

using FusedGenerator =
    llvm::function_ref<llvm::Error(kernels::Environment &, const fusion::FusedKernel &)>;

/// Replaces the body of a function on tensors, or one op on tensors, with the code that `generate`
/// emits. `schedule` is the module that has the facts about the machine. Returns the op that holds
/// the code. After an error the payload is as it was.
llvm::Expected<mlir::Operation *> replaceWithFusedKernel(mlir::RewriterBase &rewriter,
                                                         mlir::Operation *target,
                                                         mlir::Operation *schedule,
                                                         FusedGenerator generate);

/// Replaces the calls of the functions that hold kernels with their bodies. MLIR's inliner would
/// refuse, since it does not know the instructions of tensor cores.
void inlineKernels(mlir::RewriterBase &rewriter, mlir::Operation *payload);

} // namespace tiletune::ops
