#include "tuner/expression/Expression.h"

#include "core/Error.h"
#include "tuner/expression/Node.h"

#include <algorithm>
#include <cmath>

namespace tiletune::inline tuner_expression {
namespace {

using Kind = Node::Kind;

class Evaluation {
public:
  explicit Evaluation(std::span<const Value> variables) : variables(variables) {}

  Value of(const Node &node) {
    spend(1);
    const std::vector<Node> &children = node.children;
    switch (node.kind) {
    case Kind::Constant:
      return node.constant;
    case Kind::Variable:
      return variables[node.slot];
    case Kind::Local:
      return locals[node.slot];
    case Kind::Arithmetic: {
      const Value left = of(children[0]);
      return weighed(calculate(node.operators[0], left, of(children[1])));
    }
    case Kind::Comparison:
      return ofComparison(node);
    case Kind::Not:
      return !of(children[0]).truthy();
    case Kind::And:
    case Kind::Or:
      return ofChain(node);
    case Kind::Conditional:
      return of(children[of(children[0]).truthy() ? 1 : 2]);
    case Kind::Index: {
      const Value list = of(children[0]);
      return itemAt(list, of(children[1]));
    }
    case Kind::Call:
      return ofCall(node);
    case Kind::List:
      return weighed(ofEach(children));
    default:
      Value::List items;
      collect(children[0], items);
      return weighed(std::move(items));
    }
  }

private:
  /// Bounds the time and the memory of one evaluation.
  void spend(std::size_t steps) {
    constexpr std::size_t maxSteps = 20 * maxListLength;
    spent += steps;
    if (spent > maxSteps)
      throw InputError("the expression takes over " + std::to_string(maxSteps) +
                       " steps; use shorter lists");
  }

  /// Lists share their items, so a small expression could stand for a vast nested value.
  void weigh(const Value &value) {
    if (value.isString())
      spend(value.string().size() / 16);
    if (!value.isList())
      return;
    spend(value.list().size());
    for (const Value &item : value.list())
      weigh(item);
  }

  Value weighed(Value value) {
    weigh(value);
    return value;
  }

  Value::List ofEach(const std::vector<Node> &nodes) {
    Value::List values;
    values.reserve(nodes.size());
    for (const Node &node : nodes)
      values.push_back(of(node));
    return values;
  }

  Value ofCall(const Node &node) {
    const Value::List arguments = ofEach(node.children);
    weigh(arguments[0]);
    if (node.function->name == "divisors" && arguments[0].isNumber())
      spend(static_cast<std::size_t>(std::sqrt(std::clamp(arguments[0].number(), 0.0, 0x1p40))));
    return weighed(node.function->call(arguments));
  }

  bool ofComparison(const Node &node) {
    Value left = of(node.children[0]);
    for (std::size_t i = 0; i < node.operators.size(); ++i) {
      Value right = weighed(of(node.children[i + 1]));
      if (!compare(node.operators[i], left, right))
        return false;
      left = std::move(right);
    }
    return true;
  }

  Value ofChain(const Node &node) {
    Value value;
    for (const Node &child : node.children) {
      value = of(child);
      if (value.truthy() == (node.kind == Kind::Or))
        break;
    }
    return value;
  }

  void collect(const Node &clause, Value::List &items) {
    if (clause.kind == Kind::For) {
      const Value list = of(clause.children[0]);
      for (const Value &item : requireList(list)) {
        locals.push_back(item);
        collect(clause.children[1], items);
        locals.pop_back();
      }
    } else if (clause.kind != Kind::Filter) {
      requireLength(static_cast<double>(items.size() + 1));
      items.push_back(of(clause));
    } else if (of(clause.children[0]).truthy()) {
      collect(clause.children[1], items);
    }
  }

  std::span<const Value> variables;
  Value::List locals;
  std::size_t spent = 0;
};

} // namespace

Expression::Expression(std::string_view text, const std::vector<std::string> &names,
                       const Bindings &constants)
    : source(text),
      root(std::make_shared<const Node>(parseExpression(text, names, constants, used))) {
  std::ranges::sort(used);
  used.erase(std::ranges::unique(used).begin(), used.end());
}

Value Expression::evaluate(std::span<const Value> values) const {
  return Evaluation(values).of(*root);
}

} // namespace tiletune::inline tuner_expression
