#pragma once

#include <memory>

namespace mlir {
class Pass;
} // namespace mlir

namespace tiletune {

/// tiletune-lower-packs: turns packs and unpacks into pads, reshapes and transposes.
std::unique_ptr<mlir::Pass> createLowerPacksPass();

/// tiletune-lower-vectors: turns one-dimensional transfers into loads and stores, plain or masked.
std::unique_ptr<mlir::Pass> createLowerVectorsPass();

/// tiletune-prove-alignment: gives each vector load and store the alignment that can be proved.
std::unique_ptr<mlir::Pass> createProveAlignmentPass();

/// Takes bufferized code down to loops over aligned vector loads and stores.
inline constexpr const char *toAlignedAccesses =
    "convert-linalg-to-loops,func.func(lower-vector-mask,lower-vector-multi-reduction),"
    "convert-vector-to-scf{full-unroll},tiletune-lower-vectors,fold-memref-alias-ops,"
    "canonicalize,cse,tiletune-prove-alignment";

} // namespace tiletune
