#include "tuner/expression/IntegerTest.h"

#include "tuner/expression/Node.h"

#include <algorithm>
#include <map>

namespace tiletune::inline tuner_expression {

enum class IntegerTest::Code : std::uint8_t {
  Variable,
  And,
  Or,
  Choose,
  Add,
  Subtract,
  Multiply,
  Divide,
  FloorDivide,
  Modulo,
  Power,
  Equal,
  NotEqual,
  Less,
  LessEqual,
  Min,
  Max,
};

namespace {

using Kind = Node::Kind;

/// Up to here floats are exact, so it does not matter that a quotient is one in Python.
bool isSmall(std::int64_t number) { return number > -(1LL << 53) && number < (1LL << 53); }

std::int64_t power(std::int64_t base, std::int64_t exponent) {
  std::int64_t product = 1;
  if (exponent < 0 || exponent > 53)
    return IntegerTest::unknown;
  for (; exponent > 0; --exponent)
    if (__builtin_mul_overflow(product, base, &product))
      return IntegerTest::unknown;
  return product;
}

} // namespace

std::int64_t IntegerTest::encode(const Value &value) {
  return value.isInteger() && isSmall(value.integer()) ? value.integer() : unknown;
}

IntegerTest::IntegerTest(const Node &root, std::span<const std::size_t> ranks) {
  constant(0);
  result = compile(root);
  std::vector<std::size_t> rankAt(values.size());
  for (const Step &step : steps)
    rankAt[step.position] =
        step.code == Code::Variable
            ? ranks[step.variable]
            : std::max({rankAt[step.left], rankAt[step.right], rankAt[step.condition]});
  std::ranges::sort(
      steps, {}, [&](const Step &step) { return std::pair(rankAt[step.position], step.position); });
  for (std::size_t i = 0; i < steps.size(); ++i)
    if (steps[i].code == Code::Variable)
      reads.push_back(i);
}

std::uint32_t IntegerTest::constant(std::int64_t value) {
  values.push_back(value);
  return static_cast<std::uint32_t>(values.size() - 1);
}

std::uint32_t IntegerTest::add(Step step) {
  step.position = constant(unknown);
  steps.push_back(step);
  return step.position;
}

/// Returns the position of the node's value.
std::uint32_t IntegerTest::compile(const Node &node) {
  static const std::map<Operator, Code> arithmetic = {
      {Operator::Add, Code::Add},           {Operator::Subtract, Code::Subtract},
      {Operator::Multiply, Code::Multiply}, {Operator::Divide, Code::Divide},
      {Operator::Modulo, Code::Modulo},     {Operator::FloorDivide, Code::FloorDivide},
      {Operator::Power, Code::Power}};
  const std::vector<Node> &children = node.children;
  if (node.kind == Kind::Constant)
    return constant(encode(node.constant));
  if (node.kind == Kind::Variable)
    return add({.code = Code::Variable, .variable = node.slot});
  if (node.kind == Kind::Arithmetic && arithmetic.contains(node.operators[0]))
    return add({arithmetic.at(node.operators[0]), compile(children[0]), compile(children[1])});
  if (node.kind == Kind::Not)
    return add({Code::Equal, compile(children[0]), constant(0)});
  if (node.kind == Kind::Conditional)
    return add({Code::Choose, compile(children[1]), compile(children[2]), compile(children[0])});
  if (node.kind == Kind::Comparison && children.size() == 2 && children[1].kind == Kind::List)
    return compileMembership(node);
  if (node.kind == Kind::Comparison)
    return compileComparison(node);
  if (node.kind == Kind::Call)
    return compileCall(node);
  if (node.kind != Kind::And && node.kind != Kind::Or)
    return constant(unknown);
  std::uint32_t last = compile(children[0]);
  for (std::size_t i = 1; i < children.size(); ++i)
    last = add({node.kind == Kind::And ? Code::And : Code::Or, last, compile(children[i])});
  return last;
}

std::uint32_t IntegerTest::compileComparison(const Node &node) {
  static const std::map<Operator, Code> codes = {
      {Operator::Equal, Code::Equal},  {Operator::NotEqual, Code::NotEqual},
      {Operator::Less, Code::Less},    {Operator::LessEqual, Code::LessEqual},
      {Operator::Greater, Code::Less}, {Operator::GreaterEqual, Code::LessEqual}};
  std::uint32_t last = 0;
  std::uint32_t left = compile(node.children[0]);
  for (std::size_t i = 0; i < node.operators.size(); ++i) {
    const Operator op = node.operators[i];
    if (!codes.contains(op))
      return constant(unknown);
    const std::uint32_t right = compile(node.children[i + 1]);
    const bool mirrored = op == Operator::Greater || op == Operator::GreaterEqual;
    const std::uint32_t test =
        add({codes.at(op), mirrored ? right : left, mirrored ? left : right});
    last = i == 0 ? test : add({Code::And, last, test});
    left = right;
  }
  return last;
}

std::uint32_t IntegerTest::compileMembership(const Node &node) {
  const Operator op = node.operators[0];
  if ((op != Operator::In && op != Operator::NotIn) || node.children[1].children.empty())
    return constant(unknown);
  const std::uint32_t wanted = compile(node.children[0]);
  std::uint32_t found = constant(0);
  // Not Or, since an error in any item is an error of the whole list.
  for (const Node &item : node.children[1].children)
    found = add({Code::Max, found, add({Code::Equal, wanted, compile(item)})});
  return op == Operator::In ? found : add({Code::Equal, found, constant(0)});
}

std::uint32_t IntegerTest::compileCall(const Node &node) {
  const std::string_view name = node.function->name;
  if ((name != "min" && name != "max") || node.children.size() < 2)
    return constant(unknown);
  std::uint32_t last = compile(node.children[0]);
  for (std::size_t i = 1; i < node.children.size(); ++i)
    last = add({name == "min" ? Code::Min : Code::Max, last, compile(node.children[i])});
  return last;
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
  case Code::Power:
    return power(a, b);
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

/// Both sides of a choice are computed, and an unknown spreads only from the one that is taken.
inline void IntegerTest::run(const Step &step, std::span<const std::int64_t> variables) {
  const std::int64_t a = values[step.left];
  const std::int64_t b = values[step.right];
  std::int64_t value = unknown;
  if (step.code == Code::Variable) {
    value = variables[step.variable];
  } else if (step.code <= Code::Choose) {
    if (const std::int64_t condition = step.code == Code::Choose ? values[step.condition] : a;
        condition != unknown)
      value = (condition != 0) == (step.code == Code::And) ? b : a;
  } else if (a != unknown && b != unknown) {
    value = apply(step.code, a, b);
  }
  values[step.position] = isSmall(value) ? value : unknown;
}

std::optional<bool> IntegerTest::holds(std::span<const std::int64_t> variables) {
  std::size_t first = 0;
  if (std::exchange(hasRun, true)) {
    const auto changed = std::ranges::find_if(reads, [&](std::size_t i) {
      return values[steps[i].position] != variables[steps[i].variable];
    });
    first = changed == reads.end() ? steps.size() : *changed;
  }
  for (const Step &step : std::span(steps).subspan(first))
    run(step, variables);
  return values[result] == unknown ? std::nullopt : std::optional(values[result] != 0);
}

} // namespace tiletune::inline tuner_expression
