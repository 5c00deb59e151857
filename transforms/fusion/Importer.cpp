#include "transforms/fusion/Importer.h"

#include "transforms/fusion/Reductions.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace tiletune::fusion {
namespace {

/// A small whole power as products, which a half type computes in f32. Null for any other.
Expr expandPower(Graph &graph, Expr base, Expr exponent) {
  std::optional<double> times = floatOf(exponent);
  if (exponent->kind == Node::Kind::Constant && !times)
    times = cast<IntegerAttr>(exponent->attribute).getValue().signedRoundToDouble();
  if (!times || !llvm::is_contained({1.0, 2.0, 3.0, 4.0}, *times))
    return nullptr;
  Expr wide = base->type.isF64() ? base : graph.convert(base, graph.types.getF32Type());
  Expr power = wide;
  for (int i = 1; i < *times; ++i)
    power = graph.apply("arith.mulf", wide->type, {power, wide});
  return graph.convert(power, base->type);
}

} // namespace

/// One run of a body.
struct Importer::Scope {
  Expr guard;
  Exprs loops;
  Block *body = nullptr;
  std::function<Expr(unsigned)> argument;
  // NOLINTNEXTLINE(readability-redundant-member-init): its constructor is explicit.
  DenseMap<Value, Expr> values = DenseMap<Value, Expr>();
};

Expr importAffine(Graph &graph, AffineExpr expression, ArrayRef<Expr> operands,
                  unsigned dimensions) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expression))
    return graph.number(constant.getValue());
  if (auto dimension = dyn_cast<AffineDimExpr>(expression))
    return operands[dimension.getPosition()];
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expression))
    return operands[dimensions + symbol.getPosition()];
  auto binary = cast<AffineBinaryOpExpr>(expression);
  Expr a = importAffine(graph, binary.getLHS(), operands, dimensions);
  Expr b = importAffine(graph, binary.getRHS(), operands, dimensions);
  switch (binary.getKind()) {
  case AffineExprKind::Add:
    return graph.sum({{a}, {b}});
  case AffineExprKind::Mul:
    return b->isNumber() ? graph.sum({{a, b->number}}) : graph.sum({{b, a->number}});
  case AffineExprKind::Mod:
    return graph.remainder(a, b->number);
  case AffineExprKind::CeilDiv:
    return graph.quotient(graph.sum({{a}}, b->number - 1), b->number);
  default:
    return graph.quotient(a, b->number);
  }
}

Expr Importer::element(Value tensor, ArrayRef<Expr> indices, Expr guard) {
  if (!isa<TensorType>(tensor.getType()))
    return outerScalar(tensor);
  std::vector<Expr> key = indices.vec();
  key.push_back(guard);
  Expr &result = known[{tensor.getImpl(), std::move(key)}];
  if (!result)
    result = isStored(tensor) || !isFusible(tensor.getDefiningOp())
                 ? graph.load(tensor, graph.linearize(indices, shapeOf(tensor)), guard)
                 : compute(cast<OpResult>(tensor), indices, guard);
  return result;
}

Expr Importer::compute(OpResult tensor, ArrayRef<Expr> indices, Expr guard) {
  Operation *op = tensor.getOwner();
  if (auto structured = dyn_cast<linalg::LinalgOp>(op))
    return ofStructured(structured, tensor.getResultNumber(), indices, guard);
  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    return graph.constant(cast<SplatElementsAttr>(constant.getValue()).getSplatValue<TypedAttr>());
  if (isa<tensor::EmptyOp>(op))
    return graph.zero(getElementTypeOrSelf(tensor));
  if (isa<tensor::SplatOp, tensor::FromElementsOp>(op))
    return outerScalar(op->getOperand(0));
  if (isa<tensor::ConcatOp, tensor::InsertSliceOp>(op))
    return ofPieces(op, indices, guard);
  if (isa<linalg::PackOp, linalg::UnPackOp>(op))
    return ofPacking(op, indices, guard);
  if (!isa<tensor::PadOp, tensor::GenerateOp>(op))
    return ofView(op, indices, guard);
  Block &body = op->getRegion(0).front();
  Scope scope{guard, {}, &body, [&](unsigned i) { return indices[i]; }};
  Expr generated = scalar(body.getTerminator()->getOperand(0), scope);
  auto pad = dyn_cast<tensor::PadOp>(op);
  if (!pad)
    return generated;
  Exprs shifted;
  for (auto [index, low] : llvm::zip_equal(indices, pad.getStaticLow()))
    shifted.push_back(graph.sum({{index}}, -low));
  return ifInside(pad.getSource(), shifted, graph.truth(true), guard, generated);
}

Expr Importer::ofStructured(linalg::LinalgOp op, unsigned result, ArrayRef<Expr> indices,
                            Expr guard) {
  Scope scope{guard, Exprs(op.getNumLoops(), nullptr), op.getBlock()};
  const AffineMap map = op.getMatchingIndexingMap(op.getDpsInitOperand(result));
  for (auto [subscript, index] : llvm::zip_equal(map.getResults(), indices))
    if (auto loop = dyn_cast<AffineDimExpr>(subscript))
      scope.loops[loop.getPosition()] = index;
  Accumulation accumulation;
  for (auto [loop, extent] : llvm::zip_equal(scope.loops, op.getStaticLoopRanges())) {
    if (!loop && extent > 1)
      accumulation.loops.push_back(graph.loop(extent));
    if (!loop)
      loop = extent > 1 ? accumulation.loops.back() : graph.number(0);
  }
  const auto operand = [&](unsigned i) {
    OpOperand &use = op->getOpOperand(i);
    Exprs mapped;
    for (const AffineExpr subscript : op.getMatchingIndexingMap(&use).getResults())
      mapped.push_back(importAffine(graph, subscript, scope.loops, op.getNumLoops()));
    return element(use.get(), mapped, guard);
  };
  const unsigned inputs = op.getNumDpsInputs();
  scope.argument = [&](unsigned i) {
    return i < inputs || accumulation.loops.empty() ? operand(i)
                                                    : accumulation.variables[i - inputs];
  };
  Operation *yield = op.getBlock()->getTerminator();
  if (accumulation.loops.empty())
    return scalar(yield->getOperand(result), scope);
  for (const Type type : yield->getOperandTypes())
    accumulation.variables.push_back(graph.variable(type));
  for (auto [i, next] : llvm::enumerate(yield->getOperands())) {
    accumulation.initial.push_back(operand(inputs + i));
    accumulation.next.push_back(scalar(next, scope));
  }
  return importAccumulation(graph, accumulation, result);
}

Expr Importer::outerScalar(Value value) {
  Scope scope{graph.truth(true)};
  return scalar(value, scope);
}

Expr Importer::scalar(Value value, Scope &scope) {
  if (Expr result = scope.values.lookup(value))
    return result;
  Operation *op = value.getDefiningOp();
  const bool isInside = scope.body && scope.body->getParent()->isAncestor(value.getParentRegion());
  Expr result = nullptr;
  if (!isInside && !isFusible(op))
    result = graph.scalar(value);
  else
    result = op ? ofScalarOp(cast<OpResult>(value), scope)
                : scope.argument(cast<BlockArgument>(value).getArgNumber());
  scope.values[value] = result;
  return result;
}

Expr Importer::ofScalarOp(OpResult value, Scope &scope) {
  Operation *op = value.getOwner();
  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    return graph.constant(constant.getValue());
  if (auto index = dyn_cast<linalg::IndexOp>(op))
    return scope.loops[index.getDim()];
  Exprs operands;
  for (const Value operand : op->getOperands().drop_front(isa<tensor::ExtractOp>(op) ? 1 : 0))
    operands.push_back(scalar(operand, scope));
  if (auto extract = dyn_cast<tensor::ExtractOp>(op)) {
    for (auto [index, size] : llvm::zip_equal(operands, shapeOf(extract.getTensor())))
      index = graph.clamp(index, size);
    return element(extract.getTensor(), operands, scope.guard);
  }
  if (auto apply = dyn_cast<affine::AffineApplyOp>(op))
    return importAffine(graph, apply.getMap().getResult(0), operands, apply.getMap().getNumDims());
  // Both branches can run, since subscripts are clamped and no division traps.
  if (auto branch = dyn_cast<scf::IfOp>(op)) {
    Expr chosen = scalar(branch.thenYield().getOperand(value.getResultNumber()), scope);
    return graph.select(operands[0], chosen,
                        scalar(branch.elseYield().getOperand(value.getResultNumber()), scope));
  }
  if (Expr power = isa<math::FPowIOp, math::PowFOp>(op)
                       ? expandPower(graph, operands[0], operands[1])
                       : nullptr)
    return power;
  // These flags are promises that the lanes beyond an edge would not keep.
  NamedAttrList attributes(op->getAttrDictionary());
  for (const StringRef flags : {"fastmath", "overflowFlags"})
    attributes.erase(flags);
  return graph.apply(op->getName().getStringRef(), value.getType(), operands,
                     attributes.getDictionary(op->getContext()));
}

} // namespace tiletune::fusion
