#include "transforms/targets/gpu/HostScalars.h"

#include "transforms/support/Attributes.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace tiletune::inline transforms_targets_gpu {

void moveScalarsToDevice(func::FuncOp function) {
  IRRewriter rewriter(function);
  for (Operation *op : llvm::to_vector(llvm::make_pointer_range(function.front()))) {
    rewriter.setInsertionPoint(op);
    if (auto local = dyn_cast<memref::AllocaOp>(op)) {
      rewriter.replaceOpWithNewOp<memref::AllocOp>(local, local.getType(), local.getDynamicSizes());
      continue;
    }
    if (op->use_empty() || (isMemoryEffectFree(op) && op->getNumRegions() == 0) ||
        !llvm::all_of(op->getResultTypes(), [](Type type) { return type.isIntOrIndexOrFloat(); }))
      continue;
    const Location location = op->getLoc();
    auto once = scf::ForallOp::create(rewriter, location, {rewriter.getIndexAttr(1)}, ValueRange(),
                                      std::nullopt);
    op->moveBefore(once.getTerminator());
    for (mlir::Value result : op->getResults()) {
      rewriter.setInsertionPoint(once);
      const mlir::Value buffer =
          memref::AllocOp::create(rewriter, location, MemRefType::get({}, result.getType()));
      rewriter.setInsertionPointAfter(once);
      auto load = memref::LoadOp::create(rewriter, location, buffer);
      load->setAttr(handedOnAttribute, rewriter.getUnitAttr());
      result.replaceAllUsesWith(load);
      rewriter.setInsertionPoint(once.getTerminator());
      memref::StoreOp::create(rewriter, location, result, buffer);
    }
  }
}

} // namespace tiletune::inline transforms_targets_gpu
