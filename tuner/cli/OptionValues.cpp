#include "tuner/cli/OptionValues.h"

#include "core/Error.h"
#include "core/Text.h"

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <regex>
#include <sstream>

namespace tiletune::inline tuner_cli {

std::vector<int> parseDevices(const std::string &text) {
  if (text == "all")
    return {};
  std::vector<int> gpus;
  std::istringstream words(text + ",");
  for (std::string word; std::getline(words, word, ',');) {
    if (word = trim(word); word.size() > 4 || !std::regex_match(word, std::regex(R"(\d+)")))
      throw InputError(fmt::format("--devices: expected `all`, or numbers such as 0,1, not '{}'",
                                   abbreviate(text, 40)));
    gpus.push_back(std::stoi(word));
  }
  return gpus;
}

double parseThreshold(std::string_view text) {
  const bool percent = text.ends_with('%');
  const char *end = text.end() - (percent ? 1 : 0);
  double value = -1;
  if (std::from_chars(text.begin(), end, value).ptr != end || !std::isfinite(value) || value < 0)
    throw InputError(
        fmt::format("--threshold: expected a share such as 5% or 0.05, not '{}'", text));
  return percent || value >= 1 ? value / 100 : value;
}

} // namespace tiletune::inline tuner_cli
