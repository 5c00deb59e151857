// Works out how much of each argument a payload can touch.

#include "transforms/payload/Payload.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

#include <cmath>

using namespace mlir;

namespace tiletune::inline transforms_payload {
namespace {

/// Infinite unless all are static.
double productOf(ArrayRef<std::int64_t> extents) {
  double product = 1;
  for (const std::int64_t extent : extents)
    product *= ShapedType::isDynamic(extent) ? INFINITY : static_cast<double>(extent);
  return product;
}

double elementsOf(mlir::Value value) {
  auto type = dyn_cast<ShapedType>(value.getType());
  return type && type.hasRank() ? productOf(type.getShape()) : INFINITY;
}

double touchedElements(mlir::Value value);

/// For one run of the op that has `use`.
double touchedBy(OpOperand &use) {
  Operation *op = use.getOwner();
  if (isa<tensor::DimOp, memref::DimOp>(op))
    return 0;
  if (isa<tensor::ExtractOp, memref::LoadOp>(op))
    return 1;
  if (isa<tensor::ExtractSliceOp, tensor::ExpandShapeOp, tensor::CollapseShapeOp, tensor::CastOp,
          tensor::GatherOp, memref::SubViewOp>(op))
    return touchedElements(op->getResult(0));
  auto structured = dyn_cast<linalg::LinalgOp>(op);
  if (!structured || !structured.isDpsInput(&use))
    return INFINITY;
  // The window of a pooling op only gives a size.
  if (!structured.payloadUsesValueFromOperand(&use))
    return 0;
  const AffineMap map = structured.getMatchingIndexingMap(&use);
  SmallVector<std::int64_t> extents;
  for (auto [loop, extent] : llvm::enumerate(structured.getStaticLoopRanges()))
    if (map.isFunctionOfDim(loop))
      extents.push_back(extent);
  return productOf(extents);
}

/// How often `op` runs. Loops other than those of structured ops count as endless.
double runsOf(Operation *op) {
  Operation *parent = op->getParentOp();
  if (isa<func::FuncOp>(parent))
    return 1;
  auto structured = dyn_cast<linalg::LinalgOp>(parent);
  return structured ? productOf(structured.getStaticLoopRanges()) * runsOf(parent) : INFINITY;
}

double touchedElements(mlir::Value value) {
  double count = 0;
  for (OpOperand &use : value.getUses())
    if (const double each = touchedBy(use); each > 0)
      count += each * runsOf(use.getOwner());
  return std::min(elementsOf(value), count);
}

} // namespace

void analyzeTouchedShares(func::FuncOp entry, Signature &signature) {
  signature.touchedShares.clear();
  for (const mlir::Value argument : entry.getArguments()) {
    const double share = touchedElements(argument) / elementsOf(argument);
    signature.touchedShares.push_back(std::isfinite(share) ? share : 1);
  }
}

} // namespace tiletune::inline transforms_payload
