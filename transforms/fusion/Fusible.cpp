// Which ops Importer.h takes.

#include "transforms/fusion/Importer.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace tiletune::fusion {
namespace {

bool isElement(Type type) {
  return isa<IndexType, Float16Type, BFloat16Type, Float32Type, Float64Type, Float8E4M3FNType,
             Float8E5M2Type>(type) ||
         (type.isSignlessInteger() &&
          llvm::is_contained({1U, 8U, 16U, 32U, 64U}, type.getIntOrFloatBitWidth()));
}

bool isPlain(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor)
    return isElement(type);
  return tensor.hasStaticShape() && tensor.getNumElements() > 0 && !tensor.getEncoding() &&
         isElement(tensor.getElementType());
}

bool hasPlainTypes(Operation *op) {
  return llvm::all_of(op->getOperandTypes(), isPlain) &&
         llvm::all_of(op->getResultTypes(), isPlain);
}

bool isScalarOp(Operation *op) {
  return isa<tensor::ExtractOp>(op) ||
         (isa<arith::ArithDialect, math::MathDialect>(op->getDialect()) &&
          op->getNumResults() == 1 && isElement(op->getResult(0).getType()) &&
          llvm::all_of(op->getOperandTypes(), isElement));
}

bool hasPlainBody(Operation *op) {
  const auto check = [&](Operation *inner) {
    auto apply = dyn_cast<affine::AffineApplyOp>(inner);
    const bool isKnown = inner == op || isScalarOp(inner) ||
                         isa<linalg::IndexOp, linalg::YieldOp, tensor::YieldOp, scf::IfOp,
                             scf::YieldOp, cf::AssertOp>(inner) ||
                         (apply && apply.getMap().getResult(0).isPureAffine() &&
                          llvm::all_of(apply.getOperands(), [](Value operand) {
                            return operand.getDefiningOp<linalg::IndexOp>() != nullptr;
                          }));
    return isKnown && hasPlainTypes(inner) ? WalkResult::advance() : WalkResult::interrupt();
  };
  return !op->walk(check).wasInterrupted();
}

/// Each element of a result must belong to one point of the parallel loops.
bool hasPlainMaps(linalg::LinalgOp op) {
  for (const AffineMap map : op.getIndexingMapsArray())
    if (map.getNumSymbols() > 0 ||
        !llvm::all_of(map.getResults(), [](AffineExpr index) { return index.isPureAffine(); }))
      return false;
  const SmallVector<std::int64_t> extents = op.getStaticLoopRanges();
  const SmallVector<utils::IteratorType> iterators = op.getIteratorTypesArray();
  const AffineMap first = op.getMatchingIndexingMap(op.getDpsInitOperand(0));
  for (OpOperand &output : op.getDpsInitsMutable()) {
    const AffineMap map = op.getMatchingIndexingMap(&output);
    if (!map.isProjectedPermutation(/*allowZeroInResults=*/true) && !map.isConstant())
      return false;
    std::int64_t elements = 1;
    for (unsigned loop = 0; loop < extents.size(); ++loop) {
      const bool isKept = iterators[loop] == utils::IteratorType::parallel;
      if (extents[loop] > 1 &&
          (map.isFunctionOfDim(loop) != isKept || first.isFunctionOfDim(loop) != isKept))
        return false;
      elements *= isKept ? extents[loop] : 1;
    }
    if (elements != llvm::product_of(shapeOf(output.get())))
      return false;
  }
  return true;
}

} // namespace

ArrayRef<std::int64_t> shapeOf(Value tensor) {
  auto shaped = dyn_cast<ShapedType>(tensor.getType());
  return shaped ? shaped.getShape() : ArrayRef<std::int64_t>();
}

bool isTrivial(Operation *op) {
  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    return isa<IntegerAttr, FloatAttr, SplatElementsAttr>(constant.getValue());
  return isa<tensor::EmptyOp, tensor::SplatOp, linalg::FillOp>(op) || isScalarOp(op);
}

bool isFusible(Operation *op) {
  if (!op || op->getNumResults() == 0 || !hasPlainTypes(op))
    return false;
  if (auto structured = dyn_cast<linalg::LinalgOp>(op))
    return hasPlainMaps(structured) && hasPlainBody(op);
  if (auto slice = dyn_cast<OffsetSizeAndStrideOpInterface>(op))
    return isa<tensor::ExtractSliceOp, tensor::InsertSliceOp>(op) && slice.getOffsets().empty() &&
           slice.getSizes().empty() && slice.getStrides().empty() &&
           llvm::all_of(slice.getStaticStrides(), [](std::int64_t stride) { return stride > 0; });
  if (auto pad = dyn_cast<tensor::PadOp>(op))
    return pad.getLow().empty() && hasPlainBody(op);
  if (isa<linalg::PackOp, linalg::UnPackOp>(op))
    return llvm::none_of(op->getOperandTypes(), [](Type type) { return type.isIndex(); });
  if (isa<tensor::GenerateOp>(op))
    return hasPlainBody(op);
  return isTrivial(op) || (isa<tensor::FromElementsOp>(op) && op->getNumOperands() == 1) ||
         isa<tensor::ExpandShapeOp, tensor::CollapseShapeOp, tensor::ReshapeOp, tensor::CastOp,
             tensor::ConcatOp>(op);
}

} // namespace tiletune::fusion
