#pragma once

#include "tuner/expression/Functions.h"
#include "tuner/expression/Operators.h"

namespace tiletune::inline tuner_expression {

/// A node of a parsed expression.
struct Node {
  enum class Kind : std::uint8_t {
    Constant,
    Variable, ///< `slot` is its position among the expression's names.
    Local,    ///< `slot` is its position among the comprehension variables in scope.
    List,
    Arithmetic, ///< One operator between two children.
    Comparison, ///< An operator between each two neighbours.
    Not,
    And,
    Or,
    Conditional, ///< The condition, then the two choices.
    Index,
    Call,
    Comprehension, ///< Its child is a For.
    For,           ///< A list, then what to do for each item: a For, a Filter or the element.
    Filter,        ///< A condition, then what to do if it holds.
  };

  Kind kind = Kind::Constant;
  std::vector<Node> children;
  Value constant;
  std::size_t slot = 0;
  std::vector<Operator> operators;
  const Function *function = nullptr;
  int height = 0;
};

/// Throws InputError. Appends the position of each name that is used to `used`.
Node parseExpression(std::string_view text, const std::vector<std::string> &names,
                     const Bindings &constants, std::vector<std::size_t> &used);

} // namespace tiletune::inline tuner_expression
