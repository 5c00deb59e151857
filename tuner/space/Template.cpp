#include "tuner/space/Template.h"

#include "core/Error.h"

#include <fmt/format.h>

#include <algorithm>

namespace tiletune {
namespace {

constexpr std::size_t nowhere = std::string::npos;
constexpr std::size_t maxHoles = 20'000;

/// The brace that closes an expression starting at `at`; braces in its strings do not count.
std::size_t findClose(std::string_view text, std::size_t at) {
  for (char quote = 0; at < text.size() && text[at] != '\n'; ++at) {
    if (quote == 0 && text[at] == '}')
      return at;
    if (quote == 0 && (text[at] == '\'' || text[at] == '"'))
      quote = text[at];
    else if (text[at] == '\\')
      ++at;
    else if (text[at] == quote)
      quote = 0;
  }
  return nowhere;
}

} // namespace

Template::Template(Source source, const std::vector<std::string> &names)
    : original(std::move(source)) {
  const std::string_view text = original.text;
  std::size_t line = 1;
  std::size_t lineStart = 0;
  bool inString = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::string_view rest = text.substr(at);
    if (rest.starts_with("${")) {
      std::string place = fmt::format("{}:{}:{}", original.name, line, at - lineStart + 1);
      const std::size_t close = findClose(text, at + 2);
      if (close == nowhere)
        throw InputError(place + ": this ${ is not closed on its line; add }");
      if (holes.size() == maxHoles)
        throw InputError(
            fmt::format("{}: the file is over the limit of {} substitutions", place, maxHoles));
      holes.push_back({at, close + 1, {std::move(place), rest.substr(2, close - at - 2), names}});
      at = close;
    } else if (rest[0] == '\n') {
      ++line;
      lineStart = at + 1;
      inString = false;
    } else if (rest[0] == '"') {
      inString = !inString;
    } else if (inString && (rest.starts_with("\\\"") || rest.starts_with("\\\\"))) {
      ++at;
    } else if (!inString && rest.starts_with("//")) {
      at += std::min(rest.find('\n'), rest.size()) - 1;
    }
  }
}

Source Template::render(std::span<const Value> values) const {
  constexpr std::size_t maxGrowth = std::size_t{16} << 20;
  Source result{original.name};
  std::size_t copied = 0;
  for (const Hole &hole : holes) {
    result.text.append(original.text, copied, hole.begin - copied);
    result.text += hole.formula.evaluate(values).text();
    if (result.text.size() > original.text.size() + maxGrowth)
      hole.formula.fail("the substitutions are over the limit of 16 MiB");
    copied = hole.end;
  }
  result.text.append(original.text, copied);
  return result;
}

void Template::relocate(Diagnostic &diagnostic, std::span<const Value> values) const {
  if (diagnostic.file != original.name || diagnostic.line < 1 || diagnostic.column < 1)
    return;
  const std::string rendered = render(values).text;
  std::size_t offset = 0;
  for (int line = 1; line < diagnostic.line; ++line)
    offset = std::min(rendered.find('\n', offset), rendered.size()) + 1;
  offset += diagnostic.column - 1;
  // Undo the substitutions from the front, so that what lies before `offset` is the original.
  for (const Hole &hole : holes) {
    if (offset < hole.begin)
      break;
    const std::size_t end = hole.begin + hole.formula.evaluate(values).text().size();
    offset = offset < end ? hole.begin : offset - end + hole.end;
  }
  const std::string_view before = std::string_view(original.text).substr(0, offset);
  diagnostic.line = static_cast<int>(std::ranges::count(before, '\n')) + 1;
  diagnostic.column = static_cast<int>(before.size() - before.rfind('\n'));
}

bool Template::uses(std::size_t variable) const {
  return std::ranges::any_of(holes, [&](const Hole &hole) {
    return std::ranges::binary_search(hole.formula.variables(), variable);
  });
}

} // namespace tiletune
