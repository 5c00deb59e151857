#include "tuner/formats/ResultsJson.h"

#include "core/Error.h"
#include "core/Interrupt.h"
#include "core/Text.h"
#include "tuner/space/LenientJson.h"
#include "tuner/space/TextFile.h"

#include <fmt/format.h>

namespace tiletune {
namespace {

using namespace std::string_view_literals;
using Event = Json::parse_event_t;

constexpr std::size_t maxDepth = 32;
constexpr std::size_t maxKeys = 1000;
constexpr std::size_t maxItems = 100'000;

/// Goes through the text once, to make it plain JSON and to refuse what would be slow to parse.
/// The parser finds the other faults.
class Mender {
public:
  Mender(std::string_view text, const std::string &file) : text(text), file(file) {}

  std::string mend() {
    mended.reserve(text.size() + 2);
    while (at < text.size()) {
      if (text[at] == '"')
        copyString();
      else if (!replaceNonNumber())
        copyLetter();
    }
    if (levels.empty())
      return std::move(mended);
    // Kernel Tuner appends an entry and a comma at a time, and closes the file at the end.
    mended.resize(mended.find_last_not_of(" \t\n") + 1);
    leftOpen = levels.size() == 2 && topKey == R"("cache")" && levels[1].isObject &&
               std::string_view(",{}").find(mended.back()) != std::string_view::npos;
    if (!leftOpen)
      fail("the file is cut short, or a bracket or a quote is missing");
    if (mended.back() == ',')
      mended.pop_back();
    return std::move(mended += "}}");
  }

  bool leftOpen = false;

private:
  struct Level {
    bool isObject = false;
    std::size_t commas = 0;
  };

  [[noreturn]] void fail(const std::string &message) const {
    throw InputError(placeIn(file, text, std::min(at, text.size())) + ": " + message);
  }

  void copyString() {
    const std::size_t start = at;
    for (++at; at < text.size() && text[at] != '"'; ++at)
      at += text[at] == '\\' ? 1 : 0;
    const std::string_view string = text.substr(start, ++at - start);
    if (levels.size() == 1)
      topKey = string;
    mended += string;
  }

  bool replaceNonNumber() {
    const std::string_view rest = text.substr(at);
    const std::string_view word =
        rest[0] == 'N' ? "NaN" : "-Infinity"sv.substr(rest[0] == '-' ? 0 : 1);
    if (rest[0] != word[0] || !rest.starts_with(word))
      return false;
    mended += "null";
    at += word.size();
    return true;
  }

  void copyLetter() {
    const char letter = text[at];
    if (letter == '{' || letter == '[') {
      if (levels.size() == maxDepth)
        fail(fmt::format("the nesting is over the limit of {} levels", maxDepth));
      levels.push_back({letter == '{'});
    } else if ((letter == '}' || letter == ']') && !levels.empty()) {
      levels.pop_back();
    } else if (letter == ',' && !levels.empty() && !isAmongEntries()) {
      const std::size_t limit = levels.back().isObject ? maxKeys : maxItems;
      if (++levels.back().commas == limit)
        fail(fmt::format("this is over the limit of {} items", limit));
    }
    mended += letter;
    ++at;
  }

  bool isAmongEntries() const {
    return levels.size() == 2 && (topKey == R"("cache")" || topKey == R"("results")");
  }

  std::string_view text;
  const std::string &file;
  std::string mended;
  std::size_t at = 0;
  std::vector<Level> levels;
  std::string_view topKey;
};

} // namespace

ResultsJson::ResultsJson(std::string given, std::string name) : file(std::move(name)) {
  Mender mender(given, file);
  text = mender.mend();
  leftOpen = mender.leftOpen;
  std::string().swap(given);
  // The entries' object or list is skipped whole, and put back empty.
  Json skipped = Json::object();
  std::string key;
  rest = parse([&](int depth, Event event, const Json &parsed) {
    if (depth == 1 && event == Event::key)
      key = parsed.get<std::string>();
    const bool opens = event == Event::object_start || event == Event::array_start;
    if (depth != 1 || !opens || (key != "cache" && key != "results"))
      return true;
    skipped[key] = event == Event::object_start ? Json::object() : Json::array();
    return false;
  });
  root().members();
  rest.update(skipped);
}

Json ResultsJson::parse(const Json::parser_callback_t &callback) const {
  try {
    return Json::parse(text, callback);
  } catch (const Json::parse_error &error) {
    failAsBadJson(file, text, error.byte, error.what());
  } catch (const Json::out_of_range &) {
    throw InputError(file + ": a number is too large");
  }
}

void ResultsJson::forEachEntry(const std::string &key,
                               const std::function<void(const JsonField &)> &visit) const {
  bool inside = false;
  std::size_t count = 0;
  std::optional<std::string> name;
  parse([&](int depth, Event event, const Json &parsed) {
    if (depth == 1 && event == Event::key)
      return inside = parsed == key;
    if (depth != 2 || !inside || event == Event::object_start || event == Event::array_start)
      return true;
    if (event == Event::key) {
      name = abbreviate(dumpJson(parsed), 80);
      return true;
    }
    throwIfInterrupted();
    const JsonField entry(parsed, file,
                          fmt::format("{}[{}]", key, name.value_or(std::to_string(count++))));
    entry.members();
    visit(entry);
    return false;
  });
}

} // namespace tiletune
