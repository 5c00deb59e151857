#include "runtime/ptx/Lexer.h"
#include "runtime/ptx/Syntax.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <optional>
#include <set>

namespace tiletune::inline runtime_ptx {
namespace {

using Kind = PtxOperand::Kind;

constexpr std::uint64_t mostBytes = std::uint64_t{1} << 31;
constexpr int mostNesting = 4;

template <typename Number, typename... Base>
std::optional<Number> numberIn(std::string_view text, Base... base) {
  Number number{};
  const char *last = std::to_address(text.end());
  const auto [end, error] = std::from_chars(std::to_address(text.begin()), last, number, base...);
  return error == std::errc() && end == last ? std::optional(number) : std::nullopt;
}

bool isNumber(std::string_view token) {
  return !token.empty() && token.front() >= '0' && token.front() <= '9';
}

bool isSpace(std::string_view word) {
  static const std::set<std::string_view> spaces = {"reg",    "param",  "local",
                                                    "shared", "global", "const"};
  return spaces.contains(word);
}

/// Of a word such as "b32" or "f16x2"; 0 for one that names no type.
std::uint64_t bytesOfType(std::string_view word) {
  if (word == "pred")
    return 1;
  const std::uint64_t count = word.ends_with("x2") ? 2 : 1;
  word.remove_suffix(count == 2 ? 2 : 0);
  const std::size_t digits = word.starts_with("bf") ? 2 : 1;
  if (word.find_first_of("bsuf") != 0)
    return 0;
  const std::uint64_t bits = numberIn<std::uint64_t>(word.substr(digits)).value_or(0);
  return std::has_single_bit(bits) && bits <= 128 ? count * bits / 8 : 0;
}

class Parser {
public:
  explicit Parser(std::string_view text) : lexer(text) {}

  PtxModule run() {
    while (!lexer.peek().empty())
      if (!skipsAnnotation())
        parseTopLevel();
    return std::move(module);
  }

private:
  /// Skips what does not change how the code runs.
  bool skipsAnnotation() {
    const std::string_view word = lexer.peek();
    if (word == ".loc" || word == ".file" || word == ".version" || word == ".address_size") {
      lexer.skipLine();
      return true;
    }
    if (word != ".pragma" && word != ".section")
      return false;
    while (!lexer.peek().empty() && lexer.next() != (word == ".pragma" ? ";" : "}"))
      ;
    return true;
  }

  void parseTopLevel() {
    if (lexer.take(".target")) {
      module.target = lexer.word();
      while (lexer.take(","))
        lexer.word();
      return;
    }
    while (lexer.take(".visible") || lexer.take(".extern") || lexer.take(".weak") ||
           lexer.take(".common"))
      ;
    if (lexer.peek() == ".entry" || lexer.peek() == ".func")
      parseFunction();
    else
      parseDeclarations(module.variables);
  }

  PtxOperand parseNumber() {
    std::string_view text = lexer.peek();
    PtxOperand number{Kind::Integer};
    std::optional<std::uint64_t> bits;
    const char form = text.size() > 2 && text[0] == '0' ? static_cast<char>(text[1] | 0x20) : '\0';
    text.remove_suffix(text.ends_with('U') ? 1 : 0);
    if (form == 'f' || form == 'd' || form == 'x' || form == 'b') {
      if (form == 'f' || form == 'd')
        number.kind = form == 'f' ? Kind::Single : Kind::Double;
      bits = numberIn<std::uint64_t>(text.substr(2), form == 'b' ? 2 : 16);
    } else if (text.find('.') == std::string_view::npos) {
      bits = numberIn<std::uint64_t>(text, text.starts_with('0') ? 8 : 10);
    } else if (const std::optional<double> value = numberIn<double>(text)) {
      number.kind = Kind::Double;
      bits = std::bit_cast<std::uint64_t>(*value);
    }
    if (!bits)
      lexer.fail("a number");
    lexer.next();
    number.bits = *bits;
    return number;
  }

  PtxOperand parseSignedNumber() {
    const bool isNegative = lexer.take("-");
    PtxOperand number = parseNumber();
    if (isNegative && number.kind == Kind::Integer)
      number.bits = 0 - number.bits;
    else if (isNegative)
      number.bits ^= std::uint64_t{1} << (number.kind == Kind::Single ? 31 : 63);
    return number;
  }

  std::uint64_t parseSize() {
    const std::uint64_t size = parseNumber().bits;
    if (size > mostBytes)
      lexer.fail("what follows a size of at most 2 GiB");
    return size;
  }

  /// Up to and including `end`.
  std::vector<PtxOperand> parseOperands(std::string_view end, int depth = 0) {
    if (depth > mostNesting)
      lexer.fail("an operand that is nested less deeply");
    std::vector<PtxOperand> operands;
    while (!lexer.take(end)) {
      if (!operands.empty())
        lexer.expect(",");
      operands.push_back(parseOperand(depth));
      if (lexer.take("|"))
        operands.back() = {.kind = Kind::List, .parts = {operands.back(), parseOperand(depth)}};
    }
    return operands;
  }

  PtxOperand parseOperand(int depth) {
    for (const auto &[open, close] : {std::pair("[", "]"), {"{", "}"}, {"(", ")"}})
      if (lexer.take(open))
        return {.kind = *open == '[' ? Kind::Address : Kind::List,
                .parts = parseOperands(close, depth + 1)};
    PtxOperand operand;
    if (lexer.peek() == "-" || isNumber(lexer.peek())) {
      operand = parseSignedNumber();
    } else {
      operand.isNegated = lexer.take("!");
      operand.name = lexer.word();
    }
    while (lexer.take("+") || lexer.peek() == "-")
      operand.bits += parseSignedNumber().bits;
    return operand;
  }

  /// The space, alignment and type. Those that follow `.ptr` are of what the variable points to.
  PtxVariable parseAttributes() {
    PtxVariable variable;
    bool isPointer = false;
    while (lexer.peek().starts_with('.')) {
      for (const std::string &word : wordsOf(lexer.next())) {
        if (word == "align") {
          const std::uint64_t alignment = parseSize();
          variable.alignment = isPointer ? variable.alignment : alignment;
        } else if (isSpace(word)) {
          variable.space = isPointer ? variable.space : word;
        } else if (word == "ptr") {
          isPointer = true;
        } else if (variable.elementBytes = bytesOfType(word); variable.elementBytes == 0) {
          lexer.fail("what follows a known attribute");
        }
      }
    }
    if (variable.space.empty() || variable.elementBytes == 0 ||
        !std::has_single_bit(variable.alignment))
      lexer.fail("a declaration");
    variable.alignment = std::max(variable.alignment, variable.elementBytes);
    return variable;
  }

  PtxVariable parseDeclarator(PtxVariable variable) {
    variable.name = lexer.word();
    variable.bytes = variable.elementBytes;
    if (lexer.take("<")) {
      variable.registers = parseSize();
      lexer.expect(">");
    }
    while (lexer.take("[")) {
      variable.bytes *= lexer.peek() == "]" ? 0 : parseSize();
      if (variable.bytes > mostBytes)
        lexer.fail("what follows an array of at most 2 GiB");
      lexer.expect("]");
    }
    if (lexer.take("="))
      parseContents(variable);
    return variable;
  }

  void parseContents(PtxVariable &variable) {
    const bool isList = lexer.take("{");
    do {
      const std::uint64_t bits = parseSignedNumber().bits;
      for (std::uint64_t i = 0; i < variable.elementBytes; ++i)
        variable.contents += static_cast<char>(i < 8 ? bits >> (8 * i) : 0);
    } while (isList && lexer.take(","));
    if (isList)
      lexer.expect("}");
    variable.bytes = std::max<std::uint64_t>(variable.bytes, variable.contents.size());
  }

  void parseDeclarations(std::map<std::string, PtxVariable> &variables) {
    const PtxVariable common = parseAttributes();
    do {
      PtxVariable variable = parseDeclarator(common);
      // %r<4> and %r are different variables.
      const std::string key = variable.name + (variable.registers > 0 ? "<" : "");
      variables[key] = std::move(variable);
    } while (lexer.take(","));
    lexer.expect(";");
  }

  std::vector<PtxVariable> parseParameters() {
    std::vector<PtxVariable> parameters;
    if (!lexer.take("("))
      return parameters;
    while (!lexer.take(")")) {
      if (!parameters.empty())
        lexer.expect(",");
      parameters.push_back(parseDeclarator(parseAttributes()));
    }
    return parameters;
  }

  void parseFunction() {
    PtxFunction function;
    function.isKernel = lexer.next() == ".entry";
    function.results = parseParameters();
    function.name = lexer.word();
    function.parameters = parseParameters();
    while (lexer.peek().starts_with('.')) {
      if (skipsAnnotation())
        continue;
      std::vector<std::uint64_t> &numbers = function.directives[lexer.word().substr(1)];
      while (isNumber(lexer.peek()) || lexer.take(","))
        numbers.push_back(parseSize());
    }
    if (!lexer.take(";"))
      parseBody(function);
    if (PtxFunction &known = module.functions[function.name]; known.scopes.empty())
      known = std::move(function);
  }

  void parseBody(PtxFunction &function) {
    lexer.expect("{");
    function.scopes.emplace_back();
    for (std::size_t scope = 0;;) {
      if (lexer.take("{")) {
        function.scopes.push_back({scope});
        scope = function.scopes.size() - 1;
      } else if (lexer.take("}")) {
        if (scope == 0)
          return;
        scope = function.scopes[scope].parent;
      } else if (!lexer.peek().starts_with('.')) {
        parseStatement(function, scope);
      } else if (!skipsAnnotation()) {
        parseDeclarations(function.scopes[scope].variables);
      }
    }
  }

  void parseStatement(PtxFunction &function, std::size_t scope) {
    if (lexer.take(";"))
      return;
    PtxStatement statement{.scope = scope};
    if (lexer.take("@")) {
      statement.guard.isNegated = lexer.take("!");
      statement.guard.name = lexer.word();
    }
    statement.opcode = lexer.word();
    if (!lexer.take(":")) {
      // Inline assembly may leave a space between modifiers.
      while (lexer.peek().starts_with('.'))
        statement.opcode += lexer.next();
      statement.operands = parseOperands(";");
      function.statements.push_back(std::move(statement));
    } else if (lexer.take(".branchtargets")) {
      function.scopes[scope].branchTargets[statement.opcode] = parseOperands(";");
    } else {
      function.scopes[scope].labels[statement.opcode] = function.statements.size();
    }
  }

  PtxLexer lexer;
  PtxModule module;
};

} // namespace

PtxModule parsePtx(std::string_view text) { return Parser(text).run(); }

std::vector<std::string> wordsOf(std::string_view text) {
  std::vector<std::string> words;
  for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find('.', start), text.size());
    if (end > start)
      words.emplace_back(text.substr(start, end - start));
  }
  return words;
}

} // namespace tiletune::inline runtime_ptx
