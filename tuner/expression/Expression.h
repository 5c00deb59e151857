#pragma once

#include "core/Error.h"
#include "core/Value.h"

#include <span>

namespace tiletune::inline tuner_expression {

struct Node;

class DivisionByZero : public InputError {
public:
  DivisionByZero() : InputError("division by zero") {}
};

/// An expression in a subset of Python, with Python's meaning. Integers have 64 bits, and going
/// beyond them is an error. The same evaluator serves domains, constraints and `${...}`.
class Expression {
public:
  /// `names` are the variables that it may use, and hide `constants` of the same name. Throws
  /// InputError, without naming a file.
  Expression(std::string_view text, const std::vector<std::string> &names,
             const Bindings &constants = {});

  /// `values` go with the names. Throws InputError, such as DivisionByZero.
  Value evaluate(std::span<const Value> values) const;

  const Node &tree() const { return *root; }
  const std::string &text() const { return source; }
  /// The positions of the names that it uses, ascending.
  const std::vector<std::size_t> &variables() const { return used; }

private:
  std::string source;
  std::vector<std::size_t> used;
  std::shared_ptr<const Node> root;
};

/// Whether an expression could use `text` as a variable.
bool isName(std::string_view text);

} // namespace tiletune::inline tuner_expression
