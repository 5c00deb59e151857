#include "tuner/formats/TimeUnit.h"

#include <cctype>
#include <map>

namespace tiletune::inline tuner_formats {

std::string foldSpelling(std::string_view text) {
  std::string folded;
  for (const unsigned char letter : text)
    if (letter >= 0x80 || std::isalnum(letter) != 0)
      folded += static_cast<char>(std::tolower(letter));
  return folded;
}

std::optional<Micros> parseTimeUnit(std::string_view spelling) {
  // The micro sign and the Greek letter are different characters.
  static const std::map<std::string_view, double> prefixes = {
      {"", 1e6},    {"m", 1e3},    {"milli", 1e3}, {"mili", 1e3}, {"u", 1},
      {"micro", 1}, {"\u00b5", 1}, {"\u03bc", 1},  {"n", 1e-3},   {"nano", 1e-3}};
  // "1/s" is a rate.
  if (spelling.find('/') != std::string_view::npos)
    return std::nullopt;
  const std::string folded = foldSpelling(spelling);
  for (const std::string_view ending : {"seconds", "second", "secs", "sec", "s"}) {
    if (!folded.ends_with(ending))
      continue;
    if (const auto found = prefixes.find(folded.substr(0, folded.size() - ending.size()));
        found != prefixes.end())
      return Micros(found->second);
  }
  return std::nullopt;
}

} // namespace tiletune::inline tuner_formats
