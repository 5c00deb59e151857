#include "transforms/targets/cuda/TensorMaps.h"

#include "transforms/support/Attributes.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;

namespace tiletune::inline transforms_targets_cuda {
namespace {

/// The argument that `buffer` is a view of, if any. Adds to `offsetBytes` where the view starts.
BlockArgument argumentUnder(mlir::Value buffer, std::int64_t &offsetBytes) {
  auto type = cast<MemRefType>(buffer.getType());
  if (!type.getLayout().isIdentity())
    return nullptr;
  while (auto view = buffer.getDefiningOp<ViewLikeOpInterface>()) {
    if (auto shifted = dyn_cast<memref::ViewOp>(*view)) {
      const std::optional<std::int64_t> shift = getConstantIntValue(shifted.getByteShift());
      if (!shift)
        return nullptr;
      offsetBytes += *shift;
    }
    buffer = view.getViewSource();
  }
  return dyn_cast<BlockArgument>(buffer);
}

} // namespace

LogicalResult passTensorMaps(FunctionOpInterface kernel, Launch &launch) {
  SmallVector<Operation *> ops;
  kernel.walk([&](Operation *op) {
    if (op->getName().getStringRef() == tensorMapOpName)
      ops.push_back(op);
  });
  for (Operation *op : ops) {
    const auto number = [&](StringRef name) {
      return op->getAttrOfType<IntegerAttr>(name).getInt();
    };
    const auto list = [&](StringRef name) {
      return op->getAttrOfType<DenseI64ArrayAttr>(name).asArrayRef().vec();
    };
    const mlir::Value buffer = op->getOperand(0);
    TensorMap map{.offsetBytes = number("offset"),
                  .elementBytes = static_cast<int>(
                      cast<MemRefType>(buffer.getType()).getElementTypeBitWidth() / 8),
                  .sizes = list("sizes"),
                  .strides = list("strides"),
                  .box = list("box"),
                  .swizzleBytes = static_cast<int>(number("swizzle"))};
    const BlockArgument argument = argumentUnder(buffer, map.offsetBytes);
    if (!argument || argument.getOwner() != &kernel.front() || map.offsetBytes % 16 != 0)
      return emitError(op->getLoc())
             << "TMA can copy only the payload's arguments and intermediate "
                "values; choose the main loop \"cp.async\"";
    map.operand = launch.operands[argument.getArgNumber()];
    launch.tensorMaps.push_back(map);
    if (failed(kernel.insertArgument(kernel.getNumArguments(), op->getResult(0).getType(), nullptr,
                                     op->getLoc())))
      return failure();
    op->getResult(0).replaceAllUsesWith(kernel.getArguments().back());
    op->erase();
  }
  return success();
}

void finishHopperKernel(llvm::Function &kernel, const Launch &launch) {
  if (launch.tensorMaps.empty())
    return;
  llvm::LLVMContext &context = kernel.getContext();
  llvm::AttrBuilder attributes(context);
  attributes.addByValAttr(llvm::ArrayType::get(llvm::Type::getInt8Ty(context), 128));
  attributes.addAlignmentAttr(64);
  // Without this the map would be copied to the stack, where TMA cannot read it.
  attributes.addAttribute("nvvm.grid_constant");
  for (std::size_t i = launch.operands.size(); i < kernel.arg_size(); ++i)
    kernel.addParamAttrs(i, attributes);
  for (llvm::Instruction &instruction : llvm::instructions(kernel))
    if (auto *call = dyn_cast<llvm::CallInst>(&instruction); call && call->isInlineAsm())
      call->setConvergent();
}

} // namespace tiletune::inline transforms_targets_cuda
