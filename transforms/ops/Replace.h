#pragma once

#include "transforms/kernels/Describe.h"
#include "transforms/kernels/Emitter.h"

namespace mlir {
class RewriterBase;
} // namespace mlir

namespace tiletune::ops {

using Generator = llvm::function_ref<llvm::Error(kernels::Emitter &, kernels::Computation)>;

/// Replaces `target`, and the neighbours that fuse with it, with the code that `generate` emits.
/// Returns the op that holds that code; on memrefs, its last loop. After an error the payload is as
/// it was.
llvm::Expected<mlir::Operation *> replaceWithKernel(mlir::RewriterBase &rewriter,
                                                    mlir::Operation *target, kernels::Fusion fusion,
                                                    Generator generate);

/// Erases `op`, and then the producers of tensors that only it used.
void eraseWithProducers(mlir::RewriterBase &rewriter, mlir::Operation *op);

} // namespace tiletune::ops
