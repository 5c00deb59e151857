#include "tuner/expression/Tokens.h"

#include "core/Error.h"
#include "core/Text.h"
#include "tuner/expression/Expression.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

namespace tiletune::inline tuner_expression {
namespace {

constexpr auto keywords =
    std::to_array<std::string_view>({"and", "or", "not", "in", "if", "else", "for"});
constexpr auto booleans = std::to_array<std::string_view>({"True", "true", "False", "false"});
constexpr auto symbols = std::to_array<std::string_view>(
    {"**", "//", "<<", ">>", "<=", ">=", "==", "!=", "+", "-", "*", "/",
     "%",  "&",  "|",  "^",  "<",  ">",  "(",  ")",  "[", "]", ","});

bool isDigit(char letter) { return letter >= '0' && letter <= '9'; }
bool isWordLetter(char letter) {
  return isDigit(letter) || letter == '_' || (letter >= 'a' && letter <= 'z') ||
         (letter >= 'A' && letter <= 'Z');
}

template <typename Words>
bool isOneOf(std::string_view word, const Words &words) {
  return std::ranges::find(words, word) != words.end();
}

std::string_view takeWord(std::string_view rest) {
  return {rest.begin(), std::ranges::find_if_not(rest, isWordLetter)};
}

Token readNumber(std::string_view rest) {
  double real = 0;
  const char *start = &rest.front();
  const char *end = start + rest.size();
  const auto asReal = std::from_chars(start, end, real);
  std::int64_t whole = 0;
  const bool hexadecimal = rest.starts_with("0x");
  const auto asWhole =
      std::from_chars(start + (hexadecimal ? 2 : 0), end, whole, hexadecimal ? 16 : 10);
  const bool isWhole = hexadecimal || asWhole.ptr == asReal.ptr;
  const auto [stop, error] = isWhole ? asWhole : asReal;
  const std::string_view text(start, stop);
  if (error != std::errc() || (hexadecimal && text.find('-') != std::string_view::npos))
    throw InputError(
        fmt::format("'{}' is not a number that fits in 64 bits", abbreviate(text, 40)));
  return {Token::Kind::Literal, text, 0, isWhole ? Value(whole) : Value(real)};
}

Token readString(std::string_view rest) {
  std::string value;
  for (std::size_t i = 1; i < rest.size(); ++i) {
    if (rest[i] == rest[0])
      return {Token::Kind::Literal, rest.substr(0, i + 1), 0, value};
    constexpr std::string_view escapes = "\\'\"nt";
    const std::size_t escape =
        rest[i] == '\\' && i + 1 < rest.size() ? escapes.find(rest[i + 1]) : std::string_view::npos;
    if (escape == std::string_view::npos) {
      value += rest[i];
    } else {
      value += std::string_view("\\'\"\n\t")[escape];
      ++i;
    }
  }
  throw InputError("a string is not closed");
}

std::string_view hintFor(std::string_view rest) {
  if (rest.starts_with("&&"))
    return "; write 'and'";
  if (rest.starts_with("||"))
    return "; write 'or'";
  if (rest.starts_with('='))
    return "; compare with '=='";
  if (rest.starts_with('!'))
    return "; write 'not'";
  if (rest.starts_with('?'))
    return "; write 'a if condition else b'";
  return rest.starts_with('$') ? "; inside an expression, write a name bare" : "";
}

Token readToken(std::string_view rest, std::size_t column) {
  if (isDigit(rest[0]) || (rest[0] == '.' && rest.size() > 1 && isDigit(rest[1])))
    return readNumber(rest);
  if (rest[0] == '"' || rest[0] == '\'')
    return readString(rest);
  if (const std::string_view word = takeWord(rest); !word.empty()) {
    if (isOneOf(word, booleans))
      return {Token::Kind::Literal, word, 0, word.size() == 4};
    return {isOneOf(word, keywords) ? Token::Kind::Symbol : Token::Kind::Name, word};
  }
  for (const std::string_view symbol : symbols)
    if (rest.starts_with(symbol) && !rest.starts_with("&&") && !rest.starts_with("||"))
      return {Token::Kind::Symbol, symbol};
  throw InputError(
      fmt::format("unexpected '{}' at column {}{}", abbreviate(rest, 12), column, hintFor(rest)));
}

} // namespace

std::vector<Token> tokenize(std::string_view text) {
  std::vector<Token> tokens;
  for (std::size_t at = 0; (at = text.find_first_not_of(" \t\r\n", at)) != std::string_view::npos;
       at += tokens.back().text.size()) {
    tokens.push_back(readToken(text.substr(at), at + 1));
    tokens.back().column = at + 1;
  }
  tokens.push_back({Token::Kind::End, "", text.size() + 1});
  return tokens;
}

bool isName(std::string_view text) {
  return !text.empty() && !isDigit(text[0]) && takeWord(text) == text && !isOneOf(text, keywords) &&
         !isOneOf(text, booleans);
}

} // namespace tiletune::inline tuner_expression
