#include "core/Text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <numeric>
#include <utility>

namespace tiletune::inline core {
namespace {

/// Levenshtein distance, ignoring case.
std::size_t editDistance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const unsigned char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 0; j < b.size(); ++j) {
      const bool same = std::tolower(letter) == std::tolower(static_cast<unsigned char>(b[j]));
      const std::size_t best = std::min({row[j] + 1, row[j + 1] + 1, diagonal + (same ? 0 : 1)});
      diagonal = std::exchange(row[j + 1], best);
    }
  }
  return row.back();
}

} // namespace

std::string suggestion(std::string_view name, const std::vector<std::string> &known) {
  if (known.empty())
    return "";
  constexpr std::size_t compared = 64;
  name = name.substr(0, compared);
  const std::string *closest = nullptr;
  std::size_t least = name.size() < 3 ? 2 : std::max<std::size_t>(3, (name.size() / 3) + 1);
  for (const std::string &candidate : known) {
    const std::size_t distance =
        editDistance(name, std::string_view(candidate).substr(0, compared));
    if (distance < least) {
      least = distance;
      closest = &candidate;
    }
  }
  if (closest)
    return fmt::format("; did you mean '{}'?", *closest);
  return "; expected one of: " + abbreviate(fmt::format("{}", fmt::join(known, ", ")), 300);
}

std::string printable(std::string_view text, bool multiline) {
  std::string result;
  for (const char letter : text) {
    const auto code = static_cast<unsigned char>(letter);
    if (letter == '\n' || letter == '\t')
      result += multiline ? letter : ' ';
    else if (code < 0x20 || code == 0x7f)
      result += fmt::format("\\x{:02x}", code);
    else
      result += letter;
  }
  return result;
}

std::string abbreviate(std::string_view text, std::size_t limit) {
  if (text.size() <= limit)
    return std::string(text);
  while (limit > 0 && (static_cast<unsigned char>(text[limit]) & 0xc0U) == 0x80)
    --limit;
  return std::string(text.substr(0, limit)) + "...";
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::string formatTime(Micros time) {
  constexpr std::array units = {"us", "ms", "s"};
  double value = time.count();
  std::size_t unit = 0;
  for (; value >= 1000 && unit + 1 < units.size(); ++unit)
    value /= 1000;
  const int decimals = 1 + (value < 100 ? 1 : 0) + (value < 10 ? 1 : 0);
  return fmt::format("{:.{}f} {}", value, decimals, units.at(unit));
}

std::string formatBytes(double bytes) {
  constexpr std::array units = {"bytes", "KiB", "MiB", "GiB", "TiB"};
  std::size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < units.size(); ++unit)
    bytes /= 1024;
  return fmt::format("{:.4g} {}", bytes, units.at(unit));
}

} // namespace tiletune::inline core
