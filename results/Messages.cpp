#include "results/Messages.h"

// A report calls gistOf for every failed trial, which is too often for std::regex.

namespace tiletune::inline results {
namespace {

constexpr std::size_t longestLine = 400;

/// Removes `prefix` and the digits after it from the start of `text`, if there is such a digit.
bool skipDigits(std::string_view &text, std::string_view prefix = "") {
  if (!text.starts_with(prefix))
    return false;
  std::size_t end = prefix.size();
  while (end < text.size() && text[end] >= '0' && text[end] <= '9')
    ++end;
  if (end == prefix.size())
    return false;
  text.remove_prefix(end);
  return true;
}

/// Removes a number such as 8, -0.5 or 1.5e-07 from the start of `text`, if there is one.
bool skipNumber(std::string_view &text) {
  if (!skipDigits(text) && !skipDigits(text, "-"))
    return false;
  skipDigits(text, ".");
  for (const std::string_view exponent : {"e", "e-", "e+"})
    if (skipDigits(text, exponent))
      break;
  return true;
}

/// The length of a leading "file:line:column: ", or 0.
std::size_t locationLength(std::string_view line) {
  const std::size_t space = line.find(' ');
  if (space == std::string_view::npos)
    return 0;
  for (std::size_t colon = line.find(':'); colon < space; colon = line.find(':', colon + 1)) {
    std::string_view rest = line.substr(colon);
    const bool hasLine = skipDigits(rest, ":");
    if (hasLine && skipDigits(rest, ":") && rest.starts_with(": "))
      return space + 1;
  }
  return 0;
}

} // namespace

std::string gistOf(std::string_view message) {
  std::string_view rest = message.substr(0, longestLine);
  rest = rest.substr(0, rest.find('\n'));
  std::string gist(rest.substr(0, locationLength(rest)));
  rest.remove_prefix(gist.size());
  while (!rest.empty()) {
    if (skipNumber(rest)) {
      gist += '#';
    } else {
      gist += rest.front();
      rest.remove_prefix(1);
    }
  }
  return gist;
}

std::string joinNotes(const std::string &note, const std::string &remark) {
  if (note.find(remark) != std::string::npos)
    return note;
  return note.empty() ? remark : note + "; " + remark;
}

} // namespace tiletune::inline results
