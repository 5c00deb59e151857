// Describes a payload's loops, for `tune init`.

#include "transforms/Payload.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace mlir;

namespace tiletune {
namespace {

std::vector<std::int64_t> withZeroForDynamic(ArrayRef<std::int64_t> sizes) {
  std::vector<std::int64_t> result = sizes.vec();
  std::ranges::replace(result, ShapedType::kDynamic, 0);
  return result;
}

} // namespace

PayloadOutline outlinePayload(Payload &payload) {
  PayloadOutline outline;
  for (const Type type : payload.entry().getArgumentTypes()) {
    outline.shapes.emplace_back(type.isIndex() ? 1 : 0, -1);
    if (auto shaped = dyn_cast<ShapedType>(type); shaped && shaped.hasRank())
      outline.shapes.back() = withZeroForDynamic(shaped.getShape());
  }
  payload.module->walk([&](linalg::LinalgOp op) {
    LoopNest nest{op->getName().stripDialect().str(), withZeroForDynamic(op.getStaticLoopRanges())};
    for (const utils::IteratorType iterator : op.getIteratorTypesArray())
      nest.reduces.push_back(iterator == utils::IteratorType::reduction);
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

} // namespace tiletune
