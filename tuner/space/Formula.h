#pragma once

#include "tuner/expression/Expression.h"

#include <optional>

namespace tiletune::inline tuner_space {

/// A value in a user's file, given outright or as an expression, that knows its place there.
class Formula {
public:
  Formula(std::string place, Value constant)
      : where(std::move(place)), constant(std::move(constant)) {}
  /// Throws an InputError that starts with `place`.
  Formula(std::string place, std::string_view text, const std::vector<std::string> &names,
          const Bindings &constants = {});

  /// Whole floats become integers. Throws an InputError that gives the place and the values.
  Value evaluate(std::span<const Value> values) const;
  /// Null for a constant.
  const Node *tree() const { return expression ? &expression->tree() : nullptr; }
  [[noreturn]] void fail(const std::string &message) const;

  /// As in "matmul.json: constraints[2]".
  const std::string &place() const { return where; }
  std::string text() const { return expression ? expression->text() : constant.literal(); }
  /// The positions of the names that it uses, ascending.
  std::span<const std::size_t> variables() const;

private:
  std::string where;
  Value constant;
  std::optional<Expression> expression;
  std::vector<std::string> variableNames;
};

} // namespace tiletune::inline tuner_space
