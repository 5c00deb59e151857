#pragma once

#include <memory>

namespace mlir {
class Pass;
} // namespace mlir

namespace tiletune::inline transforms_passes {

/// tiletune-lower-packs: turns packs and unpacks into pads, reshapes and transposes.
std::unique_ptr<mlir::Pass> createLowerPacksPass();

/// tiletune-lower-vectors: turns one-dimensional transfers into loads and stores, plain or masked.
std::unique_ptr<mlir::Pass> createLowerVectorsPass();

/// tiletune-prove-alignment: gives each vector load and store the alignment that can be proved.
std::unique_ptr<mlir::Pass> createProveAlignmentPass();

/// tiletune-guard-edges: gives each masked access a branch that goes at full width.
std::unique_ptr<mlir::Pass> createGuardEdgesPass();

/// tiletune-stream-stores: makes the aligned stores to arguments that are never read nontemporal.
std::unique_ptr<mlir::Pass> createStreamStoresPass();

/// tiletune-swizzle-shared: permutes the rows' chunks in shared buffers, against bank conflicts.
std::unique_ptr<mlir::Pass> createSwizzleSharedPass();

/// tiletune-pipeline-copies{stages=N}: fills shared buffers N - 1 iterations ahead, with cp.async.
std::unique_ptr<mlir::Pass> createPipelineCopiesPass();

} // namespace tiletune::inline transforms_passes
