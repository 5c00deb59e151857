#include "transforms/lowering/ParallelLoops.h"

#include "transforms/support/Attributes.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace tiletune::inline transforms_lowering {

SmallVector<OpFoldResult> tripCounts(OpBuilder &builder, scf::ForallOp forall) {
  const AffineExpr count = (builder.getAffineSymbolExpr(1) - builder.getAffineSymbolExpr(0))
                               .ceilDiv(builder.getAffineSymbolExpr(2));
  SmallVector<OpFoldResult> counts;
  for (auto [start, end, step] : llvm::zip_equal(
           forall.getMixedLowerBound(), forall.getMixedUpperBound(), forall.getMixedStep()))
    counts.push_back(affine::makeComposedFoldedAffineMax(
        builder, forall.getLoc(),
        AffineMap::get(0, 3, {count, builder.getAffineConstantExpr(0)}, builder.getContext()),
        {start, end, step}));
  return counts;
}

SmallVector<mlir::Value> delinearize(OpBuilder &builder, mlir::Value linear,
                                     ArrayRef<OpFoldResult> counts) {
  return affine::AffineDelinearizeIndexOp::create(builder, linear.getLoc(), linear, counts)
      .getResults();
}

void inlineIteration(RewriterBase &rewriter, scf::ForallOp forall, ValueRange indices) {
  const AffineExpr position = rewriter.getAffineSymbolExpr(0) +
                              rewriter.getAffineDimExpr(0) * rewriter.getAffineSymbolExpr(1);
  SmallVector<mlir::Value> variables;
  for (auto [index, start, step] :
       llvm::zip_equal(indices, forall.getMixedLowerBound(), forall.getMixedStep()))
    variables.push_back(
        affine::makeComposedAffineApply(rewriter, forall.getLoc(), position, {index, start, step}));
  rewriter.eraseOp(forall.getTerminator());
  rewriter.inlineBlockBefore(forall.getBody(), rewriter.getInsertionBlock(),
                             rewriter.getInsertionPoint(), variables);
  rewriter.eraseOp(forall);
}

bool isRepeatable(Operation *op) {
  return op->getNumRegions() == 0 && (isMemoryEffectFree(op) || op->hasAttr(handedOnAttribute));
}

void sinkPureOperations(Region &region) {
  for (bool changed = true; changed;) {
    changed = false;
    SetVector<mlir::Value> captured;
    getUsedValuesDefinedAbove(region, region, captured);
    for (const mlir::Value value : captured) {
      Operation *op = value.getDefiningOp();
      if (!op || !isRepeatable(op))
        continue;
      Operation *copy = OpBuilder::atBlockBegin(&region.front()).clone(*op);
      replaceAllUsesInRegionWith(value, copy->getResult(cast<OpResult>(value).getResultNumber()),
                                 region);
      changed = true;
    }
  }
}

} // namespace tiletune::inline transforms_lowering
