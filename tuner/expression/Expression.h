#pragma once

#include "core/Value.h"

#include <span>

namespace tiletune {

struct Node;

/// An expression in a subset of Python, with Python's meaning. Integers have 64 bits, and going
/// beyond them is an error. The same evaluator serves domains, constraints and `${...}`.
class Expression {
public:
  /// `names` are the variables that it may use. Throws InputError, without naming a file.
  Expression(std::string_view text, const std::vector<std::string> &names);

  /// `values` go with the names. Throws InputError, as for a division by zero.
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

} // namespace tiletune
