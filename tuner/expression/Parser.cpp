// A recursive-descent parser with Python's precedence.

#include "core/Error.h"
#include "core/Text.h"
#include "tuner/expression/Node.h"
#include "tuner/expression/Tokens.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>

namespace tiletune::inline tuner_expression {
namespace {

using Kind = Node::Kind;

constexpr std::size_t maxExpressionBytes = 65536;
constexpr int maxNesting = 200;
constexpr int maxHeight = 500;

struct Spelling {
  std::string_view text;
  Operator op;
  int level; ///< Higher binds tighter; comparisons are at 0.
};

constexpr int tightestLevel = 6;
constexpr auto spellings = std::to_array<Spelling>({
    {"==", Operator::Equal, 0},      {"!=", Operator::NotEqual, 0},
    {"<", Operator::Less, 0},        {"<=", Operator::LessEqual, 0},
    {">", Operator::Greater, 0},     {">=", Operator::GreaterEqual, 0},
    {"in", Operator::In, 0},         {"not", Operator::NotIn, 0},
    {"|", Operator::BitOr, 1},       {"^", Operator::BitXor, 2},
    {"&", Operator::BitAnd, 3},      {"<<", Operator::ShiftLeft, 4},
    {">>", Operator::ShiftRight, 4}, {"+", Operator::Add, 5},
    {"-", Operator::Subtract, 5},    {"*", Operator::Multiply, 6},
    {"/", Operator::Divide, 6},      {"//", Operator::FloorDivide, 6},
    {"%", Operator::Modulo, 6},
});

[[noreturn]] void tooDeep() { throw InputError("the expression is nested too deeply; split it"); }

void adopt(Node &parent, Node child) {
  parent.height = std::max(parent.height, child.height + 1);
  if (parent.height > maxHeight)
    tooDeep();
  parent.children.push_back(std::move(child));
}

template <typename... Children>
Node make(Kind kind, Children... children) {
  Node node{kind};
  (adopt(node, std::move(children)), ...);
  return node;
}

Node arithmetic(Operator op, Node a, Node b) {
  Node node = make(Kind::Arithmetic, std::move(a), std::move(b));
  node.operators = {op};
  return node;
}

class Parser {
public:
  explicit Parser(std::string_view text) : tokens(tokenize(text)) {}

  Node parseAll() {
    Node root = conditional();
    if (peek().kind != Token::Kind::End)
      unexpected("an operator");
    return root;
  }

private:
  /// Counts the parser's own recursion, which brackets and prefixes drive.
  template <typename Parse>
  Node nested(const Parse &parse) {
    if (++depth > maxNesting)
      tooDeep();
    Node node = parse();
    --depth;
    return node;
  }

  const Token &peek() const { return tokens[next]; }
  bool at(std::string_view symbol) const {
    return peek().kind == Token::Kind::Symbol && peek().text == symbol;
  }

  bool accept(std::string_view symbol) {
    const bool found = at(symbol);
    next += found ? 1 : 0;
    return found;
  }

  void expect(std::string_view symbol) {
    if (!accept(symbol))
      unexpected(fmt::format("'{}'", symbol));
  }

  [[noreturn]] void unexpected(const std::string &wanted) const {
    if (peek().kind == Token::Kind::End)
      throw InputError(fmt::format("the expression ends where {} is expected", wanted));
    throw InputError(fmt::format("expected {} at column {}, not '{}'", wanted, peek().column,
                                 abbreviate(peek().text, 40)));
  }

  std::optional<Operator> acceptOperator(int level) {
    for (const Spelling &spelling : spellings) {
      if (spelling.level != level || !accept(spelling.text))
        continue;
      if (spelling.op == Operator::NotIn)
        expect("in");
      return spelling.op;
    }
    return std::nullopt;
  }

  Node conditional() {
    return nested([&] {
      Node value = disjunction();
      if (!accept("if"))
        return value;
      Node condition = disjunction();
      expect("else");
      return make(Kind::Conditional, std::move(condition), std::move(value), conditional());
    });
  }

  Node disjunction() { return chain(Kind::Or, "or", &Parser::conjunction); }
  Node conjunction() { return chain(Kind::And, "and", &Parser::inversion); }

  Node chain(Kind kind, std::string_view word, Node (Parser::*operand)()) {
    Node first = (this->*operand)();
    if (!at(word))
      return first;
    Node node = make(kind, std::move(first));
    while (accept(word))
      adopt(node, (this->*operand)());
    return node;
  }

  Node inversion() {
    if (accept("not"))
      return nested([&] { return make(Kind::Not, inversion()); });
    Node node = make(Kind::Comparison, binary(1));
    while (const std::optional<Operator> op = acceptOperator(0)) {
      node.operators.push_back(*op);
      adopt(node, binary(1));
    }
    return node.operators.empty() ? std::move(node.children[0]) : std::move(node);
  }

  Node binary(int level) {
    if (level > tightestLevel)
      return factor();
    Node left = binary(level + 1);
    while (const std::optional<Operator> op = acceptOperator(level))
      left = arithmetic(*op, std::move(left), binary(level + 1));
    return left;
  }

  Node factor() {
    const auto rest = [&] { return nested([&] { return factor(); }); };
    if (accept("-"))
      return arithmetic(Operator::Subtract, {.constant = 0}, rest());
    if (accept("+"))
      return arithmetic(Operator::Add, {.constant = 0}, rest());
    Node base = atom();
    while (accept("[")) {
      base = make(Kind::Index, std::move(base), conditional());
      expect("]");
    }
    return accept("**") ? arithmetic(Operator::Power, std::move(base), rest()) : std::move(base);
  }

  Node atom() {
    if (accept("["))
      return items("]");
    if (accept("(")) {
      Node list = items(")");
      const bool grouping =
          list.kind == Kind::List && list.children.size() == 1 && tokens[next - 2].text != ",";
      return grouping ? std::move(list.children[0]) : std::move(list);
    }
    if (peek().kind != Token::Kind::Literal && peek().kind != Token::Kind::Name)
      unexpected("a value");
    const Token &token = tokens[next++];
    if (token.kind == Token::Kind::Literal)
      return {.constant = token.value};
    return accept("(") ? call(token.text) : Node{Kind::Variable, {}, std::string(token.text)};
  }

  /// A list or a comprehension, up to and including `close`.
  Node items(std::string_view close) {
    Node list{Kind::List};
    while (!at(close)) {
      Node item = conditional();
      if (list.children.empty() && at("for")) {
        list = make(Kind::Comprehension, clauses(std::move(item)));
        break;
      }
      adopt(list, std::move(item));
      if (!accept(","))
        break;
    }
    expect(close);
    return list;
  }

  Node clauses(Node element) {
    Node clause{Kind::Filter};
    if (accept("for")) {
      if (peek().kind != Token::Kind::Name)
        unexpected("a name");
      clause = {Kind::For, {}, std::string(tokens[next++].text)};
      expect("in");
    } else if (!accept("if")) {
      return element;
    }
    adopt(clause, disjunction());
    adopt(clause, nested([&] { return clauses(std::move(element)); }));
    return clause;
  }

  Node call(std::string_view name) {
    Node node = items(")");
    if (node.kind == Kind::Comprehension)
      node = make(Kind::List, std::move(node));
    node.kind = Kind::Call;
    std::vector<std::string> known;
    for (const Function &function : expressionFunctions()) {
      known.emplace_back(function.name);
      if (function.name == name)
        node.function = &function;
    }
    if (!node.function)
      throw InputError(
          fmt::format("unknown function '{}'{}", abbreviate(name, 60), suggestion(name, known)));
    const std::size_t count = node.children.size();
    if (count < node.function->leastArguments || count > node.function->mostArguments)
      throw InputError(
          fmt::format("{} does not take {} argument{}", name, count, count == 1 ? "" : "s"));
    return node;
  }

  std::vector<Token> tokens;
  std::size_t next = 0;
  int depth = 0;
};

/// The parser leaves each name in `constant`, since an element precedes the `for` that binds it.
void resolve(Node &node, const std::vector<std::string> &names, const Bindings &constants,
             std::vector<std::string> &locals, std::vector<std::size_t> &used) {
  if (node.kind == Kind::For) {
    resolve(node.children[0], names, constants, locals, used);
    locals.push_back(node.constant.string());
    resolve(node.children[1], names, constants, locals, used);
    locals.pop_back();
    return;
  }
  for (Node &child : node.children)
    resolve(child, names, constants, locals, used);
  if (node.kind != Kind::Variable)
    return;
  const std::string &name = node.constant.string();
  if (auto local = std::ranges::find(locals.rbegin(), locals.rend(), name);
      local != locals.rend()) {
    node.kind = Kind::Local;
    node.slot = static_cast<std::size_t>(locals.rend() - local - 1);
    return;
  }
  node.slot = static_cast<std::size_t>(std::ranges::find(names, name) - names.begin());
  if (const Value *constant = lookup(constants, name); constant && node.slot == names.size()) {
    node = {.constant = *constant};
    return;
  }
  if (node.slot == names.size())
    throw InputError(fmt::format("unknown name '{}'{}", abbreviate(name, 60),
                                 names.empty() ? R"(; declare it under "problems" or "parameters")"
                                               : suggestion(name, names)));
  used.push_back(node.slot);
}

} // namespace

Node parseExpression(std::string_view text, const std::vector<std::string> &names,
                     const Bindings &constants, std::vector<std::size_t> &used) {
  if (text.size() > maxExpressionBytes)
    throw InputError(
        fmt::format("the expression is over the limit of {} bytes", maxExpressionBytes));
  Node root = Parser(text).parseAll();
  std::vector<std::string> locals;
  resolve(root, names, constants, locals, used);
  return root;
}

} // namespace tiletune::inline tuner_expression
