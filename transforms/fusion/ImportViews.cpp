// The ops of Importer.h that only move elements.

#include "transforms/fusion/Importer.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace tiletune::fusion {
namespace {

template <typename T>
SmallVector<T> pick(ArrayRef<T> values, const ReassociationIndices &positions) {
  return llvm::map_to_vector(positions, [&](std::int64_t position) { return values[position]; });
}

} // namespace

Expr Importer::ofView(Operation *op, ArrayRef<Expr> indices, Expr guard) {
  const Value source = op->getOperand(0);
  const ArrayRef<std::int64_t> shape = shapeOf(op->getResult(0));
  Exprs mapped;
  if (auto expand = dyn_cast<tensor::ExpandShapeOp>(op)) {
    for (const ReassociationIndices &group : expand.getReassociationIndices())
      mapped.push_back(graph.linearize(pick(indices, group), pick(shape, group)));
  } else if (auto collapse = dyn_cast<tensor::CollapseShapeOp>(op); collapse && !shape.empty()) {
    for (auto [index, group] : llvm::zip_equal(indices, collapse.getReassociationIndices()))
      llvm::append_range(mapped, graph.delinearize(index, pick(shapeOf(source), group)));
  } else if (auto slice = dyn_cast<tensor::ExtractSliceOp>(op)) {
    const llvm::SmallBitVector dropped = slice.getDroppedDims();
    for (unsigned i = 0; i < dropped.size(); ++i)
      mapped.push_back(graph.sum(
          {{dropped[i] ? graph.number(0) : indices.consume_front(), slice.getStaticStrides()[i]}},
          slice.getStaticOffsets()[i]));
  } else if (shape == shapeOf(source)) {
    mapped.assign(indices);
  } else {
    mapped = graph.delinearize(graph.linearize(indices, shape), shapeOf(source));
  }
  return element(source, mapped, guard);
}

Expr Importer::ifInside(Value tensor, ArrayRef<Expr> indices, Expr condition, Expr guard,
                        Expr other) {
  for (auto [index, size] : llvm::zip_equal(indices, shapeOf(tensor)))
    condition = graph.both(condition, graph.within(index, size));
  if (truthOf(condition) == false && other)
    return other;
  Expr inside = element(tensor, indices, graph.both(guard, condition));
  // A load that its guard turns off gives zero by itself.
  if (!other || (inside->kind == Node::Kind::Load && inside->operands[1] == condition &&
                 other == graph.zero(other->type)))
    return inside;
  return graph.select(condition, inside, other);
}

Expr Importer::ofPieces(Operation *op, ArrayRef<Expr> indices, Expr guard) {
  Expr condition = graph.truth(true);
  if (auto concat = dyn_cast<tensor::ConcatOp>(op)) {
    Exprs shifted(indices);
    Expr result = nullptr;
    for (const Value piece : concat.getInputs()) {
      result = ifInside(piece, shifted, condition, guard, result);
      Expr &index = shifted[concat.getDim()];
      index = graph.sum({{index}}, -shapeOf(piece)[concat.getDim()]);
    }
    return result;
  }
  auto insert = cast<tensor::InsertSliceOp>(op);
  const llvm::SmallBitVector dropped = insert.getDroppedDims();
  Exprs inner;
  for (auto [i, index] : llvm::enumerate(indices)) {
    Expr shifted = graph.sum({{index}}, -insert.getStaticOffsets()[i]);
    const std::int64_t stride = insert.getStaticStrides()[i];
    condition = graph.both(
        condition, graph.within(dropped[i] ? shifted : graph.remainder(shifted, stride), 1));
    if (!dropped[i])
      inner.push_back(graph.quotient(shifted, stride));
  }
  return ifInside(insert.getSource(), inner, condition, guard,
                  element(insert.getDest(), indices, guard));
}

Expr Importer::ofPacking(Operation *op, ArrayRef<Expr> indices, Expr guard) {
  if (auto unpack = dyn_cast<linalg::UnPackOp>(op)) {
    Exprs outer(indices);
    Exprs inner;
    for (auto [position, tile] :
         llvm::zip_equal(unpack.getInnerDimsPos(), unpack.getStaticInnerTiles())) {
      inner.push_back(graph.remainder(indices[position], tile));
      outer[position] = graph.quotient(indices[position], tile);
    }
    Exprs packed;
    for (std::size_t i = 0; i < outer.size(); ++i)
      packed.push_back(outer[unpack.getOuterDimsPerm().empty() ? i : unpack.getOuterDimsPerm()[i]]);
    llvm::append_range(packed, inner);
    return element(unpack.getSource(), packed, guard);
  }
  auto pack = cast<linalg::PackOp>(op);
  Exprs plain(shapeOf(pack.getSource()).size());
  for (std::size_t i = 0; i < plain.size(); ++i)
    plain[pack.getOuterDimsPerm().empty() ? i : pack.getOuterDimsPerm()[i]] = indices[i];
  for (auto [i, position] : llvm::enumerate(pack.getInnerDimsPos()))
    plain[position] =
        graph.sum({{plain[position], pack.getStaticInnerTiles()[i]}, {indices[plain.size() + i]}});
  return ifInside(pack.getSource(), plain, graph.truth(true), guard,
                  pack.getPaddingValue() ? outerScalar(pack.getPaddingValue())
                                         : graph.zero(getElementTypeOrSelf(pack.getSource())));
}

} // namespace tiletune::fusion
