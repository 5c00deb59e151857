// When a masked tile's size turns out to be a constant, MLIR folds the tensor's cast into the write
// and puts a cast of the result after it, inside the vector.mask, which may hold only one op. A
// pattern of our dialect takes part in every canonicalization, those of a schedule too.

#include "transforms/ops/BuffersOp.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace tiletune::ops {
namespace {

LogicalResult foldCastIntoMaskedWrite(vector::TransferWriteOp write, PatternRewriter &rewriter) {
  auto mask = dyn_cast<vector::MaskOp>(write->getParentOp());
  auto cast = write.getBase().getDefiningOp<tensor::CastOp>();
  if (!mask || !tensor::canFoldIntoConsumerOp(cast))
    return failure();
  const Value tensor = cast.getSource();
  Value result = mask.getResult(0);
  rewriter.modifyOpInPlace(write, [&] {
    write.getBaseMutable().set(tensor);
    write->getResult(0).setType(tensor.getType());
  });
  const Type declared = result.getType();
  rewriter.modifyOpInPlace(mask, [&] { result.setType(tensor.getType()); });
  rewriter.setInsertionPointAfter(mask);
  auto back = tensor::CastOp::create(rewriter, mask.getLoc(), declared, result);
  rewriter.replaceAllUsesExcept(result, back, back);
  return success();
}

} // namespace

void TiletuneDialect::getCanonicalizationPatterns(RewritePatternSet &results) const {
  results.add(foldCastIntoMaskedWrite, /*benefit=*/2); // Before MLIR's own, whose benefit is 1.
}

} // namespace tiletune::ops
