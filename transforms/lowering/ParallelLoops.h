#pragma once

// What running an scf.forall in parallel takes on either target.

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace tiletune::inline transforms_lowering {

/// The number of iterations along each dimension.
llvm::SmallVector<mlir::OpFoldResult> tripCounts(mlir::OpBuilder &builder,
                                                 mlir::scf::ForallOp forall);

/// Splits `linear` into one index per dimension. The last dimension varies fastest.
llvm::SmallVector<mlir::Value> delinearize(mlir::OpBuilder &builder, mlir::Value linear,
                                           llvm::ArrayRef<mlir::OpFoldResult> counts);

/// Moves the body of a bufferized `forall` to the insertion point, as the iteration with these
/// zero-based indices, and erases the loop.
void inlineIteration(mlir::RewriterBase &rewriter, mlir::scf::ForallOp forall,
                     mlir::ValueRange indices);

/// Whether `op` may be repeated inside each launch that needs its result.
bool isRepeatable(mlir::Operation *op);

/// Copies into `region` the ops without effects whose values it uses, so that it captures little
/// but whole buffers and scalars.
void sinkPureOperations(mlir::Region &region);

} // namespace tiletune::inline transforms_lowering
