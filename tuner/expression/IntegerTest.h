#pragma once

#include "tuner/expression/Expression.h"

#include <optional>

namespace tiletune::inline tuner_expression {

/// A shortcut to the truth of an expression over small integers, for walking through millions of
/// configurations. Where it gives an answer, Expression gives the same.
class IntegerTest {
public:
  /// Stands for a value that is not a small integer.
  static constexpr std::int64_t unknown = INT64_MIN;
  static std::int64_t encode(const Value &value);

  /// `ranks` go with the variables. A test is quickest if only those of high rank have changed
  /// since the one before.
  IntegerTest(const Node &root, std::span<const std::size_t> ranks);

  /// `variables` come from `encode`. Nothing if it takes more than integers, or is an error.
  std::optional<bool> holds(std::span<const std::int64_t> variables);

private:
  enum class Code : std::uint8_t;
  /// Reads a variable, or works on the values of earlier steps.
  struct Step {
    Code code{};
    std::uint32_t left = 0;
    std::uint32_t right = 0;
    std::uint32_t condition = 0;
    std::uint32_t position = 0; ///< Of its value.
    std::size_t variable = 0;
  };

  std::uint32_t add(Step step);
  std::uint32_t constant(std::int64_t value);
  std::uint32_t compile(const Node &node);
  std::uint32_t compileComparison(const Node &node);
  std::uint32_t compileMembership(const Node &node);
  std::uint32_t compileCall(const Node &node);
  static std::int64_t apply(Code code, std::int64_t a, std::int64_t b);

  void run(const Step &step, std::span<const std::int64_t> variables);

  std::vector<Step> steps;          ///< Ascending by the highest rank that they depend on.
  std::vector<std::size_t> reads;   ///< The steps that read a variable.
  std::vector<std::int64_t> values; ///< From the last test. Constants have one, and no step.
  std::uint32_t result = 0;
  bool hasRun = false;
};

} // namespace tiletune::inline tuner_expression
