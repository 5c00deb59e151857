#pragma once

#include "transforms/fusion/Expression.h"

#include <memory>

namespace tiletune::fusion {

struct Store {
  Value target; ///< A tensor, or a flat buffer that a generator has made.
  Expr offset = nullptr;
  Expr value = nullptr;
  bool isPadded = false; ///< Whether a whole vector may be written across the end of a row.
};

/// What one launch computes: stores in parallel loops. A store that lacks the last loops is a
/// result for each row.
struct FusedKernel {
  std::shared_ptr<Graph> graph;
  Exprs loops;
  SmallVector<Store, 2> stores;

  /// The offsets and values of the stores.
  Exprs roots() const;
  /// The tensors and scalars that it reads.
  SmallVector<Value> inputs() const;
  void substitute(Substitution &substitution);
};

Exprs rootsOf(ArrayRef<Store> stores);

/// The kernel that computes `results` from the tensors that are `isStored`. Its loops are split
/// where that removes a division, and merged wherever they can be. Nothing if a smaller result is
/// not shaped like the first dimensions of the largest.
std::optional<FusedKernel> importKernel(ArrayRef<Value> results,
                                        llvm::function_ref<bool(Value)> isStored);

/// Makes one loop of `loops`, which then follow from it by division.
Expr flattenLoops(Graph &graph, Substitution &substitution, ArrayRef<Expr> loops);

} // namespace tiletune::fusion
