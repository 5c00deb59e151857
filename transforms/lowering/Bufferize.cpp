#include "transforms/lowering/Bufferize.h"

#include "transforms/payload/Decompose.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace mlir;

namespace tiletune::inline transforms_lowering {
namespace {

constexpr StringLiteral screenMarker = "tiletune.screen";

bool hasTensors(ModuleOp module) {
  return module
      .walk([](Operation *op) {
        const bool found =
            llvm::any_of(op->getOperandTypes(), llvm::IsaPred<TensorType>) ||
            (isa<func::FuncOp>(op) &&
             llvm::any_of(cast<func::FuncOp>(op).getArgumentTypes(), llvm::IsaPred<TensorType>));
        return found ? WalkResult::interrupt() : WalkResult::advance();
      })
      .wasInterrupted();
}

/// On tensors, a read that is written straight back folds into a plain copy, and the vector width
/// that the schedule chose is lost. A cast of two values to one folds nowhere, and hides the pair.
void hideVectorCopies(ModuleOp module) {
  module.walk([](vector::TransferWriteOp write) {
    const mlir::Value stored = write.getValueToStore();
    if (!write.getResult() || !stored.getDefiningOp<vector::TransferReadOp>())
      return;
    OpBuilder builder(write);
    auto screen = UnrealizedConversionCastOp::create(builder, write.getLoc(), stored.getType(),
                                                     ValueRange{stored, stored});
    screen->setAttr(screenMarker, builder.getUnitAttr());
    write.getValueToStoreMutable().set(screen.getResult(0));
  });
}

void revealVectorCopies(ModuleOp module) {
  module.walk([](UnrealizedConversionCastOp cast) {
    if (!cast->hasAttr(screenMarker))
      return;
    cast.getResult(0).replaceAllUsesWith(cast.getOperand(0));
    cast.erase();
  });
}

/// Whether writing to `tensor` in place would change an argument that is read-only.
bool isReadOnly(mlir::Value tensor) {
  if (auto argument = dyn_cast<BlockArgument>(tensor)) {
    Operation *owner = argument.getOwner()->getParentOp();
    if (auto loop = dyn_cast<LoopLikeOpInterface>(owner))
      return loop.getTiedLoopInit(argument) && isReadOnly(loop.getTiedLoopInit(argument)->get());
    auto function = dyn_cast<func::FuncOp>(owner);
    return function && function.getArgAttr(argument.getArgNumber(), "bufferization.writable") ==
                           BoolAttr::get(owner->getContext(), false);
  }
  Operation *op = tensor.getDefiningOp();
  return isa<tensor::ExtractSliceOp, tensor::CastOp>(op) && isReadOnly(op->getOperand(0));
}

/// transform.structured.pad insists on writing back in place; a plain copy may go elsewhere.
void spareReadOnlyArguments(ModuleOp module) {
  module.walk([](bufferization::MaterializeInDestinationOp op) {
    if (!op.getResult() || !isReadOnly(op.getDest()))
      return;
    IRRewriter(op).replaceOpWithNewOp<linalg::CopyOp>(op, op.getSource(), op.getDest());
  });
}

} // namespace

LogicalResult bufferize(ModuleOp module, PassRunner &passRunner) {
  hideVectorCopies(module);
  spareReadOnlyArguments(module);
  if (failed(decomposeAggregates(module)) ||
      (hasTensors(module) &&
       failed(passRunner.run(
           module,
           "canonicalize,cse,tiletune-lower-packs,convert-elementwise-to-linalg,"
           "eliminate-empty-tensors,"
           "one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops "
           "function-boundary-type-conversion=identity-layout-map}"))))
    return failure();
  revealVectorCopies(module);
  // Buffers are freed anew once it is known which of them stay on the heap.
  module.walk([](memref::DeallocOp dealloc) { dealloc.erase(); });
  // CSE makes the write-back of each tile a self-copy, which the second canonicalize removes.
  return passRunner.run(module, "canonicalize,cse,canonicalize,func.func(buffer-loop-hoisting)");
}

} // namespace tiletune::inline transforms_lowering
