#include "tuner/space/MlirText.h"

#include "core/Error.h"
#include "core/io/TextFile.h"

#include <algorithm>

namespace tiletune::inline tuner_space {
namespace {

/// The brace that closes the `${` at `open`; braces in the expression's strings do not count.
std::size_t findClose(const Source &source, std::size_t open) {
  const std::string &text = source.text;
  char quote = 0;
  for (std::size_t at = open; at < text.size() && text[at] != '\n'; ++at) {
    if (quote == 0 && text[at] == '}')
      return at;
    if (quote == 0 && (text[at] == '\'' || text[at] == '"'))
      quote = text[at];
    else if (text[at] == '\\')
      ++at;
    else if (text[at] == quote)
      quote = 0;
  }
  throw InputError(placeIn(source, open) + ": this ${ is not closed on its line; add }");
}

} // namespace

std::string maskOf(const Source &source) {
  const std::string_view text = source.text;
  std::string mask = source.text;
  const auto cover = [&](std::size_t begin, std::size_t end, char with) {
    std::fill_n(&mask[begin], end - begin, with);
    return end;
  };
  bool inString = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::string_view rest = text.substr(at);
    if (rest.starts_with("${"))
      at = cover(at + 2, findClose(source, at), '_');
    else if (rest[0] == '\n' || rest[0] == '"')
      inString = rest[0] == '"' && !inString;
    else if (inString)
      at = cover(at, at + (rest.starts_with("\\\"") || rest.starts_with("\\\\") ? 2 : 1), '_') - 1;
    else if (rest.starts_with("//"))
      at = cover(at, std::min(text.find('\n', at), text.size()), ' ') - 1;
  }
  return mask;
}

std::string placeIn(const Source &source, std::size_t offset) {
  return core_io::placeIn(source.name, source.text, offset);
}

} // namespace tiletune::inline tuner_space
