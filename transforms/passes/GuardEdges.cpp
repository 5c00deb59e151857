// A GPU has no masked accesses, so each becomes one access for every lane. Nearly all masks of a
// ragged or padded problem are full, and those can go at full width.

#include "transforms/passes/Passes.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Pass/Pass.h"

using namespace mlir;

namespace tiletune::inline transforms_passes {
namespace {

Operation *createUnmasked(OpBuilder &builder, vector::MaskedLoadOp load) {
  return vector::LoadOp::create(builder, load.getLoc(), load.getVectorType(), load.getBase(),
                                load.getIndices(), /*nontemporal=*/false,
                                llvm::MaybeAlign(load.getAlignment().value_or(0)));
}

Operation *createUnmasked(OpBuilder &builder, vector::MaskedStoreOp store) {
  return vector::StoreOp::create(builder, store.getLoc(), store.getValueToStore(), store.getBase(),
                                 store.getIndices(), /*nontemporal=*/false,
                                 llvm::MaybeAlign(store.getAlignment().value_or(0)));
}

template <typename Access>
void guard(Access access) {
  if (access.getVectorType().getRank() != 1 || access.getVectorType().getNumElements() == 1)
    return;
  IRRewriter rewriter(access);
  const Value full = vector::ReductionOp::create(rewriter, access.getLoc(),
                                                 vector::CombiningKind::AND, access.getMask());
  auto choice = scf::IfOp::create(
      rewriter, access.getLoc(), full,
      [&](OpBuilder &builder, Location location) {
        scf::YieldOp::create(builder, location, createUnmasked(builder, access)->getResults());
      },
      [&](OpBuilder &builder, Location location) {
        scf::YieldOp::create(builder, location, builder.clone(*access)->getResults());
      });
  rewriter.replaceOp(access, choice);
}

struct GuardEdges : PassWrapper<GuardEdges, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(GuardEdges)

  StringRef getArgument() const override { return "tiletune-guard-edges"; }
  StringRef getDescription() const override { return "Access at full width where a mask is full"; }

  void runOnOperation() override {
    getOperation()->walk([](vector::MaskedLoadOp load) { guard(load); });
    getOperation()->walk([](vector::MaskedStoreOp store) { guard(store); });
  }
};

} // namespace

std::unique_ptr<Pass> createGuardEdgesPass() { return std::make_unique<GuardEdges>(); }

} // namespace tiletune::inline transforms_passes
