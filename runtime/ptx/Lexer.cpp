#include "runtime/ptx/Lexer.h"

#include "core/Error.h"
#include "core/Text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <utility>

namespace tiletune::inline runtime_ptx {
namespace {

bool isInWord(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
         std::string_view("_$%.").find(letter) != std::string_view::npos;
}

} // namespace

void PtxLexer::skipPast(std::string_view end) {
  const std::size_t found = text.find(end, position);
  position = found == std::string_view::npos ? text.size() : found + end.size();
}

void PtxLexer::skipSpace() {
  while (position < text.size()) {
    if (std::isspace(static_cast<unsigned char>(text[position])) != 0)
      ++position;
    else if (text.substr(position).starts_with("//"))
      skipPast("\n");
    else if (text.substr(position).starts_with("/*"))
      skipPast("*/");
    else
      break;
  }
}

std::string_view PtxLexer::next() {
  skipSpace();
  const std::size_t start = position;
  if (position < text.size() && !isInWord(text[position])) {
    if (text[position++] == '"')
      skipPast("\"");
  } else {
    while (position < text.size() &&
           (isInWord(text[position]) || text.substr(position).starts_with("::")))
      position += text[position] == ':' ? 2 : 1;
  }
  return std::exchange(token, text.substr(start, position - start));
}

bool PtxLexer::take(std::string_view wanted) {
  const bool found = token == wanted;
  if (found)
    next();
  return found;
}

void PtxLexer::expect(std::string_view wanted) {
  if (!take(wanted))
    fail(fmt::format("'{}'", wanted));
}

std::string PtxLexer::word() {
  if (token.empty() || !isInWord(token.front()))
    fail("a name or a number");
  return std::string(next());
}

void PtxLexer::skipLine() {
  skipPast("\n");
  next();
}

void PtxLexer::fail(std::string_view wanted) const {
  throw InputError(fmt::format("line {} has '{}' in place of {}",
                               1 + std::ranges::count(text.substr(0, position), '\n'),
                               abbreviate(printable(token), 60), wanted));
}

} // namespace tiletune::inline runtime_ptx
