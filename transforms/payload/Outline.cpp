// Describes a payload's loops, for `tune init`.

#include "transforms/payload/Outline.h"

#include "transforms/payload/Decompose.h"
#include "transforms/support/PassRunner.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace mlir;

namespace tiletune::inline transforms_payload {
namespace {

std::vector<std::int64_t> withZeroForDynamic(ArrayRef<std::int64_t> sizes) {
  std::vector<std::int64_t> result = sizes.vec();
  std::ranges::replace(result, ShapedType::kDynamic, 0);
  return result;
}

/// MLIR's tiling takes the wrong slice for a loop whose index is divided.
void hideDividedLoops(linalg::LinalgOp op, LoopNest &nest) {
  for (const AffineMap map : op.getIndexingMapsArray())
    for (const AffineExpr index : map.getResults())
      index.walk([&](AffineExpr part) {
        const bool divides = llvm::is_contained(
            {AffineExprKind::FloorDiv, AffineExprKind::CeilDiv, AffineExprKind::Mod},
            part.getKind());
        for (unsigned loop = 0; divides && loop < nest.extents.size(); ++loop)
          nest.extents[loop] = part.isFunctionOfDim(loop) ? 1 : nest.extents[loop];
      });
}

} // namespace

PayloadOutline outlinePayload(Payload &payload, PassRunner &passRunner) {
  PayloadOutline outline;
  payload.module->walk([&](Operation *op) {
    outline.hasSoftmax |= isa<linalg::SoftmaxOp>(op);
    outline.hasTensorArithmetic |=
        OpTrait::hasElementwiseMappableTraits(op) &&
        llvm::any_of(op->getResultTypes(), llvm::IsaPred<RankedTensorType>);
  });
  // What fails here fails in the schedule too, and is reported from there.
  (void)decomposeAggregates(*payload.module);
  if (outline.hasTensorArithmetic)
    (void)passRunner.run(*payload.module, "convert-elementwise-to-linalg");
  for (const Type type : payload.entry().getArgumentTypes()) {
    outline.shapes.emplace_back(type.isIndex() ? 1 : 0, -1);
    if (auto shaped = dyn_cast<ShapedType>(type); shaped && shaped.hasRank())
      outline.shapes.back() = withZeroForDynamic(shaped.getShape());
  }
  payload.module->walk([&](linalg::LinalgOp op) {
    LoopNest nest{op->getName().stripDialect().str(), withZeroForDynamic(op.getStaticLoopRanges())};
    for (const utils::IteratorType iterator : op.getIteratorTypesArray())
      nest.reduces.push_back(iterator == utils::IteratorType::reduction);
    hideDividedLoops(op, nest);
    const ArrayRef<AffineExpr> indices = op.getIndexingMapsArray().front().getResults();
    if (auto last = indices.empty() ? nullptr : dyn_cast<AffineDimExpr>(indices.back()))
      nest.innermost = static_cast<int>(last.getPosition());
    nest.isTopLevel = op->getParentOp() == payload.entry() ||
                      (isa<func::FuncOp>(op->getParentOp()) &&
                       llvm::all_of(payload.entry().getOps(), [](Operation &other) {
                         return !isa<LoopLikeOpInterface>(other);
                       }));
    outline.nests.push_back(std::move(nest));
  });
  return outline;
}

} // namespace tiletune::inline transforms_payload
