#pragma once

#include "core/Value.h"

#include <span>

namespace tiletune::inline tuner_expression {

/// A function that expressions can call.
struct Function {
  std::string_view name;
  std::size_t leastArguments;
  std::size_t mostArguments;
  Value (*call)(const Value::List &arguments);
};

std::span<const Function> expressionFunctions();

} // namespace tiletune::inline tuner_expression
