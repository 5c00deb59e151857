#include "transforms/passes/Passes.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Pass/Pass.h"

using namespace mlir;

namespace tiletune::inline transforms_passes {
namespace {

struct LowerPacks : PassWrapper<LowerPacks, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(LowerPacks)

  StringRef getArgument() const override { return "tiletune-lower-packs"; }
  StringRef getDescription() const override { return "Lower linalg.pack and linalg.unpack"; }

  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    SmallVector<Operation *> ops;
    getOperation()->walk([&](Operation *op) {
      if (isa<linalg::PackOp, linalg::UnPackOp>(op))
        ops.push_back(op);
    });
    for (Operation *op : ops) {
      rewriter.setInsertionPoint(op);
      auto pack = dyn_cast<linalg::PackOp>(op);
      if (pack ? failed(linalg::lowerPack(rewriter, pack))
               : failed(linalg::lowerUnPack(rewriter, cast<linalg::UnPackOp>(op)))) {
        op->emitOpError("cannot be lowered; its tile sizes must be static");
        signalPassFailure();
        return;
      }
    }
  }
};

} // namespace

std::unique_ptr<Pass> createLowerPacksPass() { return std::make_unique<LowerPacks>(); }

} // namespace tiletune::inline transforms_passes
