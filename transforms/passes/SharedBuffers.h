#pragma once

// Finding every access to a buffer in shared memory, which changing its layout takes.

#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace tiletune::inline transforms_passes {

/// A load or store, an ldmatrix or the target of an asynchronous copy.
struct SharedAccess {
  mlir::OpOperand *buffer = nullptr; ///< The indices follow it among the operands.
  std::int64_t bytes = 0;
  bool aligned = false; ///< To `bytes`.
  bool writes = false;

  mlir::Operation *op() const { return buffer->getOwner(); }
  mlir::OpOperand &index(unsigned dimension) const {
    return op()->getOpOperand(buffer->getOperandNumber() + 1 + dimension);
  }
};

struct SharedBuffer {
  mlir::memref::GetGlobalOp source;
  llvm::SmallVector<SharedAccess> accesses;
  /// A user that is no such access, with which the layout cannot change.
  mlir::Operation *obstacle = nullptr;
};

/// The buffers under `root`, once launches have been formed and views folded into the accesses.
llvm::SmallVector<SharedBuffer, 2> findSharedBuffers(mlir::Operation *root);

/// Gives a buffer without an obstacle a new first dimension of `stages`, and each access the index
/// 0 for it.
void addStages(SharedBuffer &buffer, std::int64_t stages);

} // namespace tiletune::inline transforms_passes
