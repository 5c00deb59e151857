#pragma once

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/BuiltinTypes.h"

namespace tiletune::inline transforms_support {

/// Where the elements of a tensor or a memref lie in its buffer. All in elements.
struct FlatLayout {
  llvm::SmallVector<std::int64_t> strides;
  std::int64_t offset = 0;
  std::int64_t size = 1; ///< From the start of the buffer to the end of the last element.
};

/// For a scalar or a static shape. Nothing unless the strides are constants above zero, and the
/// offset a constant.
inline std::optional<FlatLayout> flatLayoutOf(mlir::Type type) {
  FlatLayout layout;
  auto shaped = mlir::dyn_cast<mlir::ShapedType>(type);
  if (!shaped)
    return layout;
  auto buffer = mlir::dyn_cast<mlir::MemRefType>(type);
  if (!buffer)
    layout.strides = mlir::computeStrides(shaped.getShape());
  else if (failed(buffer.getStridesAndOffset(layout.strides, layout.offset)) || layout.offset < 0 ||
           llvm::any_of(layout.strides, [](std::int64_t stride) { return stride <= 0; }))
    return std::nullopt;
  layout.size += layout.offset;
  for (auto [extent, stride] : llvm::zip_equal(shaped.getShape(), layout.strides))
    layout.size += (extent - 1) * stride;
  return layout;
}

} // namespace tiletune::inline transforms_support
