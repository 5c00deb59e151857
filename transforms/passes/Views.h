#pragma once

#include "mlir/Interfaces/ViewLikeInterface.h"

namespace tiletune::inline transforms_passes {

/// The argument, global or allocation that `memref` is a view of.
inline mlir::Value viewedBuffer(mlir::Value memref) {
  while (auto view = memref.getDefiningOp<mlir::ViewLikeOpInterface>())
    memref = view.getViewSource();
  return memref;
}

} // namespace tiletune::inline transforms_passes
