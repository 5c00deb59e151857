#include "report/PageJson.h"

#include <fmt/format.h>

#include <charconv>

namespace tiletune::inline report {

std::string dumpForPage(const Json &json) {
  std::string text;
  for (const char letter : dumpJson(json)) {
    if (letter == '<')
      text += "\\u003c";
    else
      text += letter;
  }
  return text;
}

Json rounded(double value, int digits) {
  const std::string text = fmt::format("{:.{}g}", value, digits);
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value == 0 ? Json() : Json(value);
}

Json timeToJson(const std::optional<Estimate> &time) {
  if (!time)
    return {};
  return Json::array(
      {rounded(time->median.count()), rounded(time->low.count()), rounded(time->high.count())});
}

Json pairsToJson(const Bindings &bindings) {
  Json pairs = Json::array();
  for (const auto &[name, value] : bindings)
    pairs.push_back(Json::array({name, value.text()}));
  return pairs;
}

bool ByteBudget::take(const Json &json) {
  const std::size_t needed = dumpForPage(json).size() + 1; // With its comma.
  if (needed > bytes)
    return false;
  bytes -= needed;
  return true;
}

} // namespace tiletune::inline report
