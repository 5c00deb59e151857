#pragma once

#include "transforms/fusion/Expression.h"

#include <map>

namespace mlir::linalg {
class LinalgOp;
} // namespace mlir::linalg

namespace tiletune::fusion {

/// Whether each element of the results of `op` can be written as an expression.
bool isFusible(mlir::Operation *op);

/// Whether `op` costs nothing to compute again, as a splat or a scalar does.
bool isTrivial(mlir::Operation *op);

ArrayRef<std::int64_t> shapeOf(Value tensor);

/// Turns the ops that compute a tensor into an expression. Views become index arithmetic.
class Importer {
public:
  /// The tensors that are `isStored` are loaded, and so are those whose ops are not fusible.
  Importer(Graph &graph, llvm::function_ref<bool(Value)> isStored)
      : graph(graph), isStored(isStored) {}

  /// Where `guard` is false, the indices may be out of bounds and the value is arbitrary.
  Expr element(Value tensor, ArrayRef<Expr> indices, Expr guard);

private:
  struct Scope;

  Expr compute(mlir::OpResult tensor, ArrayRef<Expr> indices, Expr guard);
  Expr ofView(mlir::Operation *op, ArrayRef<Expr> indices, Expr guard);
  Expr ofPieces(mlir::Operation *op, ArrayRef<Expr> indices, Expr guard);
  Expr ofPacking(mlir::Operation *op, ArrayRef<Expr> indices, Expr guard);
  Expr ofStructured(mlir::linalg::LinalgOp op, unsigned result, ArrayRef<Expr> indices, Expr guard);
  /// The element of `tensor` if `indices` are within its shape, and else what `other` gives.
  Expr ifInside(Value tensor, ArrayRef<Expr> indices, Expr condition, Expr guard, Expr other);
  Expr scalar(Value value, Scope &scope);
  Expr outerScalar(Value value);
  Expr ofScalarOp(mlir::OpResult value, Scope &scope);

  Graph &graph;
  llvm::function_ref<bool(Value)> isStored;
  std::map<std::pair<const void *, std::vector<Expr>>, Expr> known;
};

/// An affine expression of MLIR's over `operands`: its dimensions, and then its symbols.
Expr importAffine(Graph &graph, mlir::AffineExpr expression, ArrayRef<Expr> operands,
                  unsigned dimensions);

} // namespace tiletune::fusion
