#include "transforms/payload/Batch.h"

#include "llvm/ADT/TypeSwitch.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace tiletune::inline transforms_payload {
namespace {

bool isDynamic(mlir::Value value) {
  auto type = dyn_cast<ShapedType>(value.getType());
  return type && !type.hasStaticShape();
}

/// Of a tensor that has a dynamic dimension.
unsigned dynamicDimensionOf(mlir::Value tensor) {
  const ArrayRef<std::int64_t> shape = cast<ShapedType>(tensor.getType()).getShape();
  return llvm::find(shape, ShapedType::kDynamic) - shape.begin();
}

/// The product of the sizes that are merged with the dynamic one; 0 if it does not lead them.
std::int64_t mergedSize(mlir::Value expanded, ArrayRef<ReassociationIndices> groups) {
  const ArrayRef<std::int64_t> shape = cast<ShapedType>(expanded.getType()).getShape();
  const std::int64_t dynamic = dynamicDimensionOf(expanded);
  std::int64_t product = 1;
  for (const ReassociationIndices &group : groups)
    for (const std::int64_t i : group)
      if (i != dynamic && shape[i] != 1 && llvm::is_contained(group, dynamic))
        product *= i > dynamic ? shape[i] : 0;
  return product;
}

/// Whether one parallel loop runs over all the dynamic dimensions, and does nothing else.
bool mapsOverBatch(linalg::LinalgOp op) {
  if (!llvm::all_of(op.getDpsInits(), isDynamic) || !op.hasPureTensorSemantics())
    return false;
  OpOperand *output = op.getDpsInitOperand(0);
  auto loop = dyn_cast<AffineDimExpr>(
      op.getMatchingIndexingMap(output).getResult(dynamicDimensionOf(output->get())));
  if (!loop)
    return false;
  for (OpOperand &operand : op->getOpOperands())
    for (auto [size, index] :
         llvm::zip(op.getShape(&operand), op.getMatchingIndexingMap(&operand).getResults()))
      if (ShapedType::isDynamic(size) ? index != loop : index.isFunctionOfDim(loop.getPosition()))
        return false;
  return !op->walk([&](linalg::IndexOp index) {
              return index.getDim() == loop.getPosition() ? WalkResult::interrupt()
                                                          : WalkResult::advance();
            }).wasInterrupted();
}

/// Follows the batch from the arguments to the results.
class BatchAnalysis {
public:
  bool holdsFor(func::FuncOp function) {
    for (const mlir::Value argument : function.getArguments())
      if (isDynamic(argument))
        rows[argument] = 1;
    return llvm::all_of(function.front(), [&](Operation &op) { return visit(op); });
  }

private:
  bool dependsOnBatch(mlir::Value value) const { return isDynamic(value) || sizes.contains(value); }

  bool visit(Operation &op) {
    SetVector<mlir::Value> captured;
    getUsedValuesDefinedAbove(op.getRegions(), captured);
    const auto depends = [&](mlir::Value value) { return dependsOnBatch(value); };
    if (llvm::any_of(captured, depends))
      return false;
    if (llvm::none_of(op.getOperands(), depends))
      return llvm::none_of(op.getResults(), isDynamic);
    if (isa<tensor::DimOp, cf::AssertOp>(op) ||
        (isa<arith::ArithDialect>(op.getDialect()) && llvm::none_of(op.getOperands(), isDynamic))) {
      sizes.insert_range(op.getResults());
      return true;
    }
    std::int64_t known = 0;
    for (const mlir::Value operand : op.getOperands()) {
      if (known != 0 && rows.lookup(operand) != 0 && rows.lookup(operand) != known)
        return false;
      known = std::max(known, rows.lookup(operand));
    }
    if (!llvm::all_of(op.getResultTypes(),
                      [](Type type) {
                        auto tensor = dyn_cast<RankedTensorType>(type);
                        return tensor && tensor.getNumDynamicDims() == 1;
                      }) ||
        !keepsRowsApart(op, known))
      return false;
    for (const mlir::Value result : op.getResults())
      rows[result] = known;
    return true;
  }

  /// Updates `count`, the operands' entry in `rows`, to that of the results.
  bool keepsRowsApart(Operation &op, std::int64_t &count) const {
    const bool usesSizes =
        llvm::any_of(op.getOperands(), [&](mlir::Value value) { return sizes.contains(value); });
    return llvm::TypeSwitch<Operation *, bool>(&op)
        .Case([](tensor::EmptyOp) { return true; })
        .Case([&](func::ReturnOp) { return !usesSizes && count <= 1; })
        .Case([&](linalg::LinalgOp map) { return !usesSizes && mapsOverBatch(map); })
        .Case([&](tensor::CollapseShapeOp collapse) {
          const std::int64_t merged =
              mergedSize(collapse.getSrc(), collapse.getReassociationIndices());
          count = std::max<std::int64_t>(1, count) * merged;
          return merged != 0;
        })
        .Case([&](tensor::ExpandShapeOp expand) {
          const std::int64_t merged = mergedSize(expand, expand.getReassociationIndices());
          if (merged == 0 || count % merged != 0)
            return false;
          count /= merged;
          return true;
        })
        .Case(
            [&](tensor::ConcatOp concat) { return concat.getDim() != dynamicDimensionOf(concat); })
        .Case([&](tensor::PadOp pad) {
          const unsigned dimension = dynamicDimensionOf(pad);
          return !usesSizes && pad.getStaticLow()[dimension] == 0 &&
                 pad.getStaticHigh()[dimension] == 0 && pad.getConstantPaddingValue();
        })
        .Case([](tensor::ExtractSliceOp slice) {
          if (!isDynamic(slice.getSource()) || !slice.getOffsets().empty() ||
              !slice.getStrides().empty())
            return false;
          const unsigned dimension = dynamicDimensionOf(slice.getSource());
          return slice.isDynamicSize(dimension) && slice.getStaticOffsets()[dimension] == 0 &&
                 slice.getStaticStrides()[dimension] == 1 &&
                 slice.getDynamicSize(dimension).getDefiningOp<tensor::DimOp>();
        })
        .Default([](Operation *) { return false; });
  }

  /// For each dynamic tensor, the indices of its dynamic dimension that one of the batch has
  /// become; 0 if it holds nothing from the batch.
  DenseMap<mlir::Value, std::int64_t> rows;
  DenseSet<mlir::Value> sizes; ///< The scalars that follow from the size of the batch.
};

} // namespace

void markBatches(Payload &payload, ArrayRef<ArgumentSpec> specs) {
  func::FuncOp entry = payload.entry();
  std::vector<Operand> &operands = payload.signature.operands;
  const auto *first = llvm::find_if(entry.getArguments(), isDynamic);
  if (first == entry.getArguments().end() || first->getArgNumber() >= specs.size())
    return;
  const std::string &name = specs[first->getArgNumber()].batchName;
  const std::int64_t size = operands[first->getArgNumber()].shape.at(0);
  const auto leadsWithBatch = [&](mlir::Value value, unsigned operand) {
    auto type = dyn_cast<RankedTensorType>(value.getType());
    return type && type.getNumDynamicDims() == 1 && type.isDynamicDim(0) &&
           operands[operand].shape.at(0) == size;
  };
  SmallVector<unsigned> batched(payload.resultOperands.begin(), payload.resultOperands.end());
  for (auto [result, operand] : llvm::zip(entry.front().getTerminator()->getOperands(), batched))
    if (!leadsWithBatch(result, operand))
      return;
  for (const BlockArgument argument : entry.getArguments()) {
    const unsigned i = argument.getArgNumber();
    const bool isNamed = i < specs.size() && specs[i].batchName == name;
    if (isa<BaseMemRefType>(argument.getType()) ||
        (isNamed ? !leadsWithBatch(argument, i) : isDynamic(argument)))
      return;
    if (isNamed)
      batched.push_back(i);
  }
  if (!name.empty() && BatchAnalysis().holdsFor(entry))
    for (const unsigned i : batched)
      operands[i].batchName = name;
}

} // namespace tiletune::inline transforms_payload
