#include "tuner/space/LenientJson.h"

#include "core/Error.h"
#include "core/Text.h"
#include "tuner/expression/Expression.h"
#include "tuner/space/TextFile.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <set>

namespace tiletune {
namespace {

constexpr std::size_t maxDepth = 32;
constexpr std::size_t maxKeys = 1000;
constexpr std::size_t maxValues = 5 * maxListLength;
constexpr std::size_t nowhere = std::string::npos;

/// One past the end of the comment that starts at `at`.
std::size_t endOfComment(const std::string &text, std::size_t at, const std::string &file) {
  if (text[at + 1] == '/')
    return std::min(text.find('\n', at), text.size());
  const std::size_t close = text.find("*/", at + 2);
  if (close == nowhere)
    throw InputError(placeIn(file, text, at) + ": this comment is not closed; add */");
  return close + 2;
}

/// Replaces comments and trailing commas by spaces, so that lines and columns stay true.
void blankExtensions(std::string &text, const std::string &file) {
  std::size_t comma = nowhere;
  char previous = '[';
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '/' && (text[i + 1] == '/' || text[i + 1] == '*'))
      for (std::size_t j = i, end = endOfComment(text, i, file); j < end; ++j)
        text[j] = text[j] == '\n' ? '\n' : ' ';
    const char letter = text[i];
    if (letter == ' ' || letter == '\t' || letter == '\n')
      continue;
    if ((letter == ']' || letter == '}') && comma != nowhere)
      text[comma] = ' ';
    comma = letter == ',' && previous != '[' && previous != '{' ? i : nowhere;
    previous = letter;
    if (letter == '"')
      for (++i; i < text.size() && text[i] != '"'; ++i)
        i += text[i] == '\\' ? 1 : 0;
  }
}

/// Goes through the text before anything is built from it, so that limits hold in bounded memory.
class Inspector final : public nlohmann::json_sax<Json> {
public:
  Inspector(std::string_view text, const std::string &file) : text(text), file(file) {}

  bool null() override { return value(); }
  bool boolean(bool) override { return value(); }
  bool number_integer(number_integer_t) override { return value(); }
  bool number_unsigned(number_unsigned_t) override { return value(); }
  bool string(string_t &) override { return value(); }
  bool binary(binary_t &) override { return value(); }
  bool start_object(std::size_t) override { return open(); }
  bool start_array(std::size_t) override { return open(); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool number_float(number_float_t, const string_t &spelling) override {
    value();
    if (spelling.find_first_of(".eE") == nowhere)
      fail(levels.size(), abbreviate(spelling, 40) + " does not fit in a signed 64-bit integer");
    return true;
  }

  bool key(string_t &name) override {
    Level &level = levels.back();
    level.key = name;
    if (!level.keys.insert(name).second)
      fail(levels.size() - 1,
           fmt::format("duplicate key '{}'; keep only one", abbreviate(name, 60)));
    if (level.keys.size() > maxKeys)
      fail(levels.size() - 1, fmt::format("the object is over the limit of {} keys", maxKeys));
    return true;
  }

  bool parse_error(std::size_t position, const std::string &,
                   const Json::exception &error) override {
    failAsBadJson(file, text, position, error.what());
  }

private:
  struct Level {
    std::size_t count = 0;
    std::string key;
    std::set<std::string> keys;
  };

  /// Names the place by its first `depth` levels.
  [[noreturn]] void fail(std::size_t depth, const std::string &message) const {
    std::string path;
    for (std::size_t i = 0; i < depth; ++i)
      path += levels[i].keys.empty() ? fmt::format("[{}]", levels[i].count - 1)
                                     : (i > 0 ? "." : "") + abbreviate(levels[i].key, 60);
    throw InputError(fmt::format("{}: {}{}{}", file, path, path.empty() ? "" : ": ", message));
  }

  bool value() {
    if (!levels.empty() && ++levels.back().count > maxListLength)
      fail(levels.size() - 1, fmt::format("the list is over the limit of {} items", maxListLength));
    if (++values > maxValues)
      fail(0, fmt::format("the file is over the limit of {} values", maxValues));
    return true;
  }

  bool open() {
    value();
    if (levels.size() == maxDepth)
      fail(2, fmt::format("the nesting is over the limit of {} levels", maxDepth));
    levels.emplace_back();
    return true;
  }

  bool close() {
    levels.pop_back();
    return true;
  }

  std::string_view text;
  const std::string &file;
  std::vector<Level> levels;
  std::size_t values = 0;
};

} // namespace

void failAsBadJson(const std::string &file, std::string_view text, std::size_t position,
                   std::string_view message) {
  const std::size_t dash = message.find(" - ");
  message.remove_prefix(dash == nowhere ? message.find("] ") + 2 : dash + 3);
  const bool missingComma = message.ends_with("expected '}'") || message.ends_with("expected ']'");
  throw InputError(fmt::format(
      "{}: not valid JSON: {}{}", placeIn(file, text, std::max<std::size_t>(position, 1) - 1),
      abbreviate(message, 200), missingComma ? "; is a comma or a bracket missing?" : ""));
}

Json parseLenientJson(std::string text, const std::string &file) {
  blankExtensions(text, file);
  if (trim(text).empty())
    throw InputError(file + R"(: the file is empty; the least it needs is {"payload": "x.mlir"})");
  Inspector inspector(text, file);
  Json::sax_parse(text, &inspector);
  return Json::parse(text);
}

} // namespace tiletune
