#pragma once

#include "transforms/fusion/Expression.h"

namespace tiletune::fusion {

/// The reduction loops of a structured op. Each variable starts as its `initial` value, and each
/// iteration sets it to its `next` one.
struct Accumulation {
  Exprs loops;
  Exprs variables;
  Exprs initial;
  Exprs next;
};

/// The final value of one variable: by reductions in any order where they give the same, and else
/// by a fold.
Expr importAccumulation(Graph &graph, const Accumulation &accumulation, unsigned result);

} // namespace tiletune::fusion
