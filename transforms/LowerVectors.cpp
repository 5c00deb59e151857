#include "transforms/Passes.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"
#include "mlir/Dialect/Vector/Transforms/VectorRewritePatterns.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;

namespace tiletune {
namespace {

/// convert-vector-to-llvm would do this too, but by then it is too late to prove an alignment.
struct LowerVectors : PassWrapper<LowerVectors, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(LowerVectors)

  StringRef getArgument() const override { return "tiletune-lower-vectors"; }
  StringRef getDescription() const override { return "Lower vector transfers to loads and stores"; }

  LogicalResult initialize(MLIRContext *context) override {
    RewritePatternSet set(context);
    vector::populateVectorToVectorCanonicalizationPatterns(set);
    vector::populateVectorTransferLoweringPatterns(set, /*maxTransferRank=*/1);
    vector::populateVectorMaskOpLoweringPatterns(set);
    vector::populateVectorMaskMaterializationPatterns(set, /*force32BitVectorIndices=*/true);
    patterns = std::move(set);
    return success();
  }

  void runOnOperation() override {
    // Not converging is no error: whatever is left is lowered later, only without an alignment.
    (void)applyPatternsGreedily(getOperation(), patterns);
    getOperation()->walk([&](Operation *op) {
      auto type =
          op->getNumOperands() > 0
              ? dyn_cast<MemRefType>(op->getOperand(isa<vector::StoreOp>(op) ? 1 : 0).getType())
              : nullptr;
      if (type && type.getElementType().isInteger(1) &&
          isa<vector::LoadOp, vector::StoreOp, vector::MaskedLoadOp, vector::MaskedStoreOp>(op)) {
        emitError(op->getLoc()) << "a vector of i1 packs its bits, but a buffer gives each a byte; "
                                   "use i8, or do not vectorize this op";
        signalPassFailure();
      }
    });
  }

  FrozenRewritePatternSet patterns;
};

} // namespace

std::unique_ptr<Pass> createLowerVectorsPass() { return std::make_unique<LowerVectors>(); }

} // namespace tiletune
