#include "tuner/expression/IntegerTest.h"

#include "tuner/expression/Node.h"

#include <algorithm>
#include <array>
#include <map>

namespace tiletune {

enum class IntegerTest::Code : std::uint8_t {
  Constant,
  Variable,
  And,
  Or,
  Choose, ///< `value` is the step that holds the condition.
  Add,
  Subtract,
  Multiply,
  Divide,
  FloorDivide,
  Modulo,
  Equal,
  NotEqual,
  Less,
  LessEqual,
  Min,
  Max,
};

namespace {

using Kind = Node::Kind;

constexpr std::size_t mostSteps = 128;

/// Up to here floats are exact, so it does not matter that a quotient is one in Python.
bool isSmall(std::int64_t number) { return number > -(1LL << 53) && number < (1LL << 53); }

} // namespace

std::int64_t IntegerTest::encode(const Value &value) {
  return value.isInteger() && isSmall(value.integer()) ? value.integer() : unknown;
}

IntegerTest::IntegerTest(const Node &root) {
  compile(root);
  if (steps.size() > mostSteps)
    steps.clear();
}

std::uint32_t IntegerTest::add(Step step) {
  steps.push_back(step);
  return static_cast<std::uint32_t>(steps.size() - 1);
}

/// Returns the step that holds the node's value, which is the last so far.
std::uint32_t IntegerTest::compile(const Node &node) {
  static const std::map<Operator, Code> arithmetic = {
      {Operator::Add, Code::Add},           {Operator::Subtract, Code::Subtract},
      {Operator::Multiply, Code::Multiply}, {Operator::Divide, Code::Divide},
      {Operator::Modulo, Code::Modulo},     {Operator::FloorDivide, Code::FloorDivide}};
  const std::vector<Node> &children = node.children;
  if (node.kind == Kind::Constant)
    return add({.code = Code::Constant, .value = encode(node.constant)});
  if (node.kind == Kind::Variable)
    return add({.code = Code::Variable, .value = static_cast<std::int64_t>(node.slot)});
  if (node.kind == Kind::Arithmetic && arithmetic.contains(node.operators[0]))
    return add({arithmetic.at(node.operators[0]), compile(children[0]), compile(children[1])});
  if (node.kind == Kind::Not)
    return add({Code::Equal, compile(children[0]), add({Code::Constant})});
  if (node.kind == Kind::Conditional)
    return add({Code::Choose, compile(children[1]), compile(children[2]), compile(children[0])});
  if (node.kind == Kind::Comparison)
    return compileComparison(node);
  if (node.kind == Kind::Call)
    return compileCall(node);
  if (node.kind != Kind::And && node.kind != Kind::Or)
    return add({.code = Code::Constant, .value = unknown});
  std::uint32_t result = compile(children[0]);
  for (std::size_t i = 1; i < children.size(); ++i)
    result = add({node.kind == Kind::And ? Code::And : Code::Or, result, compile(children[i])});
  return result;
}

std::uint32_t IntegerTest::compileComparison(const Node &node) {
  static const std::map<Operator, Code> codes = {
      {Operator::Equal, Code::Equal},  {Operator::NotEqual, Code::NotEqual},
      {Operator::Less, Code::Less},    {Operator::LessEqual, Code::LessEqual},
      {Operator::Greater, Code::Less}, {Operator::GreaterEqual, Code::LessEqual}};
  std::uint32_t result = 0;
  std::uint32_t left = compile(node.children[0]);
  for (std::size_t i = 0; i < node.operators.size(); ++i) {
    const Operator op = node.operators[i];
    if (!codes.contains(op))
      return add({.code = Code::Constant, .value = unknown});
    const std::uint32_t right = compile(node.children[i + 1]);
    const bool mirrored = op == Operator::Greater || op == Operator::GreaterEqual;
    const std::uint32_t test =
        add({codes.at(op), mirrored ? right : left, mirrored ? left : right});
    result = i == 0 ? test : add({Code::And, result, test});
    left = right;
  }
  return result;
}

std::uint32_t IntegerTest::compileCall(const Node &node) {
  const std::string_view name = node.function->name;
  if ((name != "min" && name != "max") || node.children.size() < 2)
    return add({.code = Code::Constant, .value = unknown});
  std::uint32_t result = compile(node.children[0]);
  for (std::size_t i = 1; i < node.children.size(); ++i)
    result = add({name == "min" ? Code::Min : Code::Max, result, compile(node.children[i])});
  return result;
}

inline std::int64_t IntegerTest::apply(Code code, std::int64_t a, std::int64_t b) {
  const auto roundsUp = [&] { return a % b != 0 && (a < 0) != (b < 0); };
  switch (code) {
  case Code::Add:
    return a + b;
  case Code::Subtract:
    return a - b;
  case Code::Multiply:
    return __builtin_mul_overflow(a, b, &a) ? unknown : a;
  case Code::Divide:
    return b == 0 || a % b != 0 ? unknown : a / b;
  case Code::FloorDivide:
    return b == 0 ? unknown : (a / b) - std::int64_t{roundsUp()};
  case Code::Modulo:
    return b == 0 ? unknown : (a % b) + (b * std::int64_t{roundsUp()});
  case Code::Equal:
    return a == b;
  case Code::NotEqual:
    return a != b;
  case Code::Less:
    return a < b;
  case Code::LessEqual:
    return a <= b;
  case Code::Min:
    return std::min(a, b);
  default:
    return std::max(a, b);
  }
}

/// Every step is computed, and an unknown spreads only to the steps that depend on it.
std::optional<bool> IntegerTest::holds(const std::int64_t *variables) const {
  std::array<std::int64_t, mostSteps> values; // NOLINT(*-member-init): each is set before its use.
  std::int64_t *next = values.data();
  std::int64_t last = unknown;
  for (const Step &step : steps) {
    if (step.code <= Code::Variable) {
      last = step.code == Code::Constant ? step.value : variables[step.value];
    } else if (const std::int64_t a = values[step.left], b = values[step.right];
               step.code > Code::Choose) {
      last = a == unknown || b == unknown ? unknown : apply(step.code, a, b);
      last = isSmall(last) ? last : unknown;
    } else {
      const std::int64_t condition = step.code == Code::Choose ? values[step.value] : a;
      const std::int64_t chosen = (condition != 0) == (step.code == Code::And) ? b : a;
      last = condition == unknown ? unknown : chosen;
    }
    *next++ = last;
  }
  return last == unknown ? std::nullopt : std::optional(last != 0);
}

} // namespace tiletune
