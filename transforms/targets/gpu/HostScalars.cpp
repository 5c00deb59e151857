#include "transforms/targets/gpu/HostScalars.h"

#include "transforms/support/Attributes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace tiletune::inline transforms_targets_gpu {
namespace {

bool isScalar(Type type) { return type.isIntOrIndexOrFloat(); }
bool isScalarOrVector(Type type) { return isScalar(type) || isa<VectorType>(type); }

bool isParallel(Operation *op) {
  const auto find = [](Operation *nested) {
    return isa<scf::ForallOp, gpu::LaunchOp>(nested) ? WalkResult::interrupt()
                                                     : WalkResult::advance();
  };
  return isa<linalg::LinalgOp, memref::CopyOp>(op) || op->walk(find).wasInterrupted();
}

/// Stores `value` at the end of `once`, and returns it as it is loaded after `once`.
mlir::Value handOn(IRRewriter &rewriter, mlir::Value value, scf::ForallOp once) {
  const Location location = value.getLoc();
  auto type = dyn_cast<VectorType>(value.getType());
  rewriter.setInsertionPoint(once);
  if (!type) {
    const mlir::Value buffer =
        memref::AllocOp::create(rewriter, location, MemRefType::get({}, value.getType()));
    rewriter.setInsertionPoint(once.getTerminator());
    memref::StoreOp::create(rewriter, location, value, buffer);
    rewriter.setInsertionPointAfter(once);
    auto load = memref::LoadOp::create(rewriter, location, buffer);
    load->setAttr(handedOnAttribute, rewriter.getUnitAttr());
    return load;
  }
  // Lowering would split a load of several dimensions or of a mask, and lose the attribute.
  const bool isMask = type.getElementType().isInteger(1);
  const auto flat = VectorType::get(type.getNumElements(), type.getElementType());
  const auto stored = isMask ? flat.cloneWith(std::nullopt, rewriter.getI8Type()) : flat;
  const mlir::Value buffer = memref::AllocOp::create(
      rewriter, location, MemRefType::get(stored.getShape(), stored.getElementType()));
  const mlir::Value zero = arith::ConstantIndexOp::create(rewriter, location, 0);
  rewriter.setInsertionPoint(once.getTerminator());
  value = vector::ShapeCastOp::create(rewriter, location, flat, value);
  if (isMask)
    value = arith::ExtUIOp::create(rewriter, location, stored, value);
  vector::StoreOp::create(rewriter, location, value, buffer, zero);
  rewriter.setInsertionPointAfter(once);
  value = vector::LoadOp::create(rewriter, location, stored, buffer, zero);
  value.getDefiningOp()->setAttr(handedOnAttribute, rewriter.getUnitAttr());
  if (isMask)
    value = arith::TruncIOp::create(rewriter, location, flat, value);
  return vector::ShapeCastOp::create(rewriter, location, type, value).getResult();
}

/// Consecutive top-level ops that one thread runs.
class OneThreadLoop {
public:
  explicit OneThreadLoop(IRRewriter &rewriter) : rewriter(rewriter) {}

  bool isOpen() const { return once != nullptr; }

  bool feeds(Operation *op) const {
    return once && llvm::any_of(op->getOperands(), [&](mlir::Value operand) {
             return operand.getParentBlock()->getParentOp() == once;
           });
  }

  void add(Operation *op) {
    rewriter.setInsertionPoint(op);
    if (!once)
      once = scf::ForallOp::create(rewriter, op->getLoc(), {rewriter.getIndexAttr(1)}, ValueRange(),
                                   std::nullopt);
    op->moveBefore(once.getTerminator());
  }

  /// For an op that the loop's later ops may use.
  void hoist(Operation *op) const {
    if (once)
      op->moveBefore(once);
  }

  void close() {
    if (!once)
      return;
    const auto isOutside = [&](OpOperand &use) { return !once->isAncestor(use.getOwner()); };
    SmallVector<mlir::Value> escaping;
    for (Operation &op : *once.getBody())
      for (const mlir::Value result : op.getResults())
        if (llvm::any_of(result.getUses(), isOutside))
          escaping.push_back(result);
    for (mlir::Value value : escaping)
      value.replaceUsesWithIf(handOn(rewriter, value, once), isOutside);
    once = nullptr;
  }

private:
  IRRewriter &rewriter;
  scf::ForallOp once;
};

} // namespace

void moveScalarsToDevice(func::FuncOp function) {
  IRRewriter rewriter(function);
  OneThreadLoop loop(rewriter);
  for (Operation *op :
       llvm::to_vector(llvm::make_pointer_range(function.front().without_terminator()))) {
    if (auto local = dyn_cast<memref::AllocaOp>(op)) {
      rewriter.setInsertionPoint(op);
      op = rewriter.replaceOpWithNewOp<memref::AllocOp>(local, local.getType(),
                                                        local.getDynamicSizes());
    }
    const bool makesValues = llvm::all_of(op->getResultTypes(), isScalarOrVector);
    const bool canStay =
        isa<memref::AllocOp>(op) || (isMemoryEffectFree(op) && op->getNumRegions() == 0);
    if (canStay && !loop.feeds(op)) {
      loop.hoist(op);
    } else if (makesValues && !isParallel(op)) {
      if (loop.isOpen() || !op->use_empty())
        loop.add(op);
    } else {
      loop.close();
      if (!op->use_empty() && llvm::all_of(op->getResultTypes(), isScalar))
        loop.add(op);
      loop.close();
    }
  }
  loop.close();
}

} // namespace tiletune::inline transforms_targets_gpu
