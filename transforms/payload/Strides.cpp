#include "transforms/payload/Strides.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

#include <cmath>

using namespace mlir;

namespace tiletune::inline transforms_payload {
namespace {

/// So that no product or sum below overflows.
bool isAddressable(const StridedView &view) {
  double reach = ShapedType::isDynamic(view.offset) ? 1 : 1 + std::fabs(view.offset);
  for (auto [size, stride] : llvm::zip_equal(view.shape, view.strides))
    if (!ShapedType::isDynamic(stride))
      reach += static_cast<double>(size) * std::fabs(stride);
  for (auto [size, stride] : llvm::zip_equal(view.shape, view.strides))
    reach *= ShapedType::isDynamic(stride) ? static_cast<double>(size) : 1;
  return reach < 0x1p60;
}

void chooseDynamicStrides(StridedView &view) {
  std::int64_t next = 1;
  for (auto [size, stride] : llvm::zip_equal(view.shape, view.strides))
    if (!ShapedType::isDynamic(stride))
      next = std::max(next, size * std::abs(stride));
  for (auto [size, stride] : llvm::reverse(llvm::zip_equal(view.shape, view.strides)))
    if (ShapedType::isDynamic(stride))
      stride = std::exchange(next, next * size);
}

} // namespace

LogicalResult describeView(BlockArgument argument, Operand &operand) {
  auto type = dyn_cast<MemRefType>(argument.getType());
  if (!type || type.getLayout().isIdentity())
    return success();
  const auto refuse = [&](const char *reason) {
    return emitError(argument.getLoc())
           << "argument " << argument.getArgNumber() << " has the type " << type << ", " << reason;
  };
  StridedView view{operand.shape};
  SmallVector<std::int64_t> strides;
  if (failed(type.getStridesAndOffset(strides, view.offset)))
    return refuse("whose layout is not strided; pass the whole buffer and index into it");
  const Type contiguous = MemRefType::get(operand.shape, type.getElementType(),
                                          MemRefLayoutAttrInterface(), type.getMemorySpace());
  if (memref::CastOp::areCastCompatible(contiguous, type))
    return success();
  view.strides.assign(strides.begin(), strides.end());
  if (!isAddressable(view))
    return refuse("whose strides reach beyond any memory");
  chooseDynamicStrides(view);
  std::int64_t below = 0;
  std::int64_t above = 0;
  for (auto [size, stride] : llvm::zip_equal(view.shape, view.strides))
    (stride < 0 ? below : above) += (size - 1) * std::abs(stride);
  if (ShapedType::isDynamic(view.offset))
    view.offset = below;
  if (view.offset < below)
    return refuse("whose negative strides reach before the start of the buffer; raise the offset");
  operand.shape = {view.offset + above + 1};
  operand.view = std::move(view);
  return success();
}

void receiveAsFlatBuffer(BlockArgument argument, const Operand &operand, const StridedView &view) {
  auto declared = cast<MemRefType>(argument.getType());
  auto builder = OpBuilder::atBlockBegin(argument.getOwner());
  const auto typeOf = [&](ArrayRef<std::int64_t> shape, MemRefLayoutAttrInterface layout) {
    return MemRefType::get(shape, declared.getElementType(), layout, declared.getMemorySpace());
  };
  argument.setType(typeOf(operand.shape, {}));
  auto strided = memref::ReinterpretCastOp::create(
      builder, argument.getLoc(),
      typeOf(view.shape, StridedLayoutAttr::get(builder.getContext(), view.offset, view.strides)),
      argument, view.offset, view.shape, view.strides);
  argument.replaceAllUsesExcept(
      builder.createOrFold<memref::CastOp>(argument.getLoc(), declared, strided), strided);
}

} // namespace tiletune::inline transforms_payload
