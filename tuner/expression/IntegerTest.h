#pragma once

#include "tuner/expression/Expression.h"

#include <optional>

namespace tiletune {

/// A shortcut to the truth of an expression over small integers, for walking through millions of
/// configurations. Where it gives an answer, Expression gives the same.
class IntegerTest {
public:
  /// Stands for a value that is not a small integer.
  static constexpr std::int64_t unknown = INT64_MIN;
  static std::int64_t encode(const Value &value);

  /// One that never has an answer.
  IntegerTest() = default;
  explicit IntegerTest(const Node &root);

  /// `variables` come from `encode`. Nothing if it takes more than integers, or is an error.
  std::optional<bool> holds(const std::int64_t *variables) const;

private:
  enum class Code : std::uint8_t;
  /// An operator whose operands are earlier steps, or a leaf.
  struct Step {
    Code code{};
    std::uint32_t left = 0;
    std::uint32_t right = 0;
    std::int64_t value = 0;
  };

  std::uint32_t add(Step step);
  std::uint32_t compile(const Node &node);
  std::uint32_t compileComparison(const Node &node);
  std::uint32_t compileCall(const Node &node);
  static std::int64_t apply(Code code, std::int64_t a, std::int64_t b);

  std::vector<Step> steps;
};

} // namespace tiletune
