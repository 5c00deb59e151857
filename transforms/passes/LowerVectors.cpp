#include "transforms/passes/Passes.h"

#include "llvm/ADT/TypeSwitch.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"
#include "mlir/Dialect/Vector/Transforms/VectorRewritePatterns.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;

namespace tiletune::inline transforms_passes {
namespace {

/// A vector of i1 packs its bits, but a buffer gives each a byte, so each is moved by itself.
template <typename Access>
void splitBooleanAccess(Access access) {
  const VectorType type = access.getVectorType();
  if (!access.getMemRefType().getElementType().isInteger(1) || type.getRank() != 1 ||
      access.getIndices().empty())
    return;
  IRRewriter rewriter(access);
  const Location location = access.getLoc();
  mlir::Value mask =
      arith::ConstantOp::create(rewriter, location, DenseElementsAttr::get(type, true));
  mlir::Value values = mask;
  if constexpr (requires { access.getMask(); })
    mask = access.getMask();
  if constexpr (requires { access.getPassThru(); })
    values = access.getPassThru();
  if constexpr (requires { access.getValueToStore(); })
    values = access.getValueToStore();
  const bool loads = access->getNumResults() == 1;
  for (std::int64_t lane = 0; lane < type.getNumElements(); ++lane) {
    SmallVector<mlir::Value> indices = access.getIndices();
    indices.back() =
        arith::AddIOp::create(rewriter, location, indices.back(),
                              arith::ConstantIndexOp::create(rewriter, location, lane));
    const mlir::Value given = vector::ExtractOp::create(rewriter, location, values, lane);
    const auto move = [&](OpBuilder &builder, Location) {
      mlir::Value moved = given;
      if (loads)
        moved = memref::LoadOp::create(builder, location, access.getBase(), indices);
      else
        memref::StoreOp::create(builder, location, given, access.getBase(), indices);
      scf::YieldOp::create(builder, location, moved);
    };
    auto choice = scf::IfOp::create(
        rewriter, location, vector::ExtractOp::create(rewriter, location, mask, lane), move,
        [&](OpBuilder &builder, Location) { scf::YieldOp::create(builder, location, given); });
    values = vector::InsertOp::create(rewriter, location, choice.getResult(0), values, lane);
  }
  rewriter.replaceOp(access, ValueRange(values).take_front(loads ? 1 : 0));
}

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
    getOperation()->walk([](Operation *op) {
      llvm::TypeSwitch<Operation *>(op)
          .Case<vector::LoadOp, vector::StoreOp, vector::MaskedLoadOp, vector::MaskedStoreOp>(
              [](auto access) { splitBooleanAccess(access); });
    });
  }

  FrozenRewritePatternSet patterns;
};

} // namespace

std::unique_ptr<Pass> createLowerVectorsPass() { return std::make_unique<LowerVectors>(); }

} // namespace tiletune::inline transforms_passes
