#include "core/io/JsonReader.h"

#include "core/Error.h"
#include "core/Text.h"
#include "core/io/TextFile.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

namespace tiletune::inline core_io {
namespace {

constexpr std::size_t maxDepth = 32;
constexpr std::size_t maxKeys = 1000;
constexpr std::size_t maxSpaceValues = 5 * maxListLength;

/// Builds a value from RapidJSON's events, and keeps the limits while it does.
class ValueBuilder : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, ValueBuilder> {
public:
  enum class Kind : std::uint8_t { Space, Results };

  ValueBuilder(const std::string &file, Kind kind, std::string_view visited = {},
               EntryVisitor visit = {})
      : file(file), kind(kind), visited(visited), visit(std::move(visit)) {}

  Json parse(const std::string &text) {
    // Numbers come as text, so that they mean the same as in the rest of the program.
    constexpr unsigned flags = rapidjson::kParseCommentsFlag | rapidjson::kParseTrailingCommasFlag |
                               rapidjson::kParseNanAndInfFlag |
                               rapidjson::kParseNumbersAsStringsFlag |
                               rapidjson::kParseValidateEncodingFlag;
    rapidjson::StringStream stream(text.c_str());
    const rapidjson::ParseResult result = rapidjson::Reader().Parse<flags>(stream, *this);
    wasLeftOpen =
        result.IsError() && stream.Tell() == text.size() && isBetweenEntries(result.Code());
    if (result.IsError() && !wasLeftOpen)
      explain(result, text, stream.Tell() == text.size());
    while (!levels.empty())
      close();
    return std::move(root);
  }

  bool wasLeftOpen = false;

  // NOLINTBEGIN(readability-identifier-naming, bugprone-derived-method-shadowing-base-method)
  bool Null() { return add(nullptr); }
  bool Bool(bool value) { return add(value); }
  bool String(const char *text, unsigned length, bool) { return add(std::string(text, length)); }
  bool StartObject() { return open(Json::object()); }
  bool StartArray() { return open(Json::array()); }
  bool EndObject(unsigned) { return close(); }
  bool EndArray(unsigned) { return close(); }

  bool RawNumber(const char *text, unsigned length, bool) {
    const std::string_view spelling(text, length);
    Json number = Json::parse(spelling, nullptr, /*allow_exceptions=*/false);
    const bool isWord = spelling.find_first_of("NI") != std::string_view::npos;
    if (isWord && kind == Kind::Results)
      return add(nullptr);
    if (number.is_discarded())
      fail(levels.size(), isWord ? "a number must be finite" : "a number is too large");
    if (kind == Kind::Space && number.is_number_float() &&
        spelling.find_first_of(".eE") == std::string_view::npos)
      fail(levels.size(), abbreviate(spelling, 40) + " does not fit in a signed 64-bit integer");
    return add(std::move(number));
  }

  bool Key(const char *text, unsigned length, bool) {
    Level &level = levels.back();
    level.key.assign(text, length);
    if (kind == Kind::Space && level.value.contains(level.key))
      fail(levels.size() - 1,
           fmt::format("duplicate key '{}'; keep only one", abbreviate(level.key, 60)));
    return true;
  }
  // NOLINTEND(readability-identifier-naming, bugprone-derived-method-shadowing-base-method)

private:
  /// An object or a list that is still open.
  struct Level {
    Json value;
    std::string key;       ///< Of the member that is being read.
    std::size_t count = 0; ///< Of those before it.
  };

  bool isInEntries() const {
    return kind == Kind::Results && levels.size() >= 2 &&
           (levels[0].key == "cache" || levels[0].key == "results" || levels[0].key == "Results");
  }

  bool isBetweenEntries(rapidjson::ParseErrorCode error) const {
    return isInEntries() && levels.size() == 2 && levels[0].key == "cache" &&
           (error == rapidjson::kParseErrorObjectMissName ||
            error == rapidjson::kParseErrorObjectMissCommaOrCurlyBracket);
  }

  bool open(Json container) {
    if (levels.size() == maxDepth)
      fail(2, fmt::format("the nesting is over the limit of {} levels", maxDepth));
    levels.push_back({std::move(container)});
    return true;
  }

  bool close() {
    Json value = std::move(levels.back().value);
    levels.pop_back();
    return add(std::move(value));
  }

  bool add(Json value) {
    if (kind == Kind::Space && ++values > maxSpaceValues)
      fail(0, fmt::format("the file is over the limit of {} values", maxSpaceValues));
    if (levels.empty()) {
      root = std::move(value);
      return true;
    }
    const bool isEntry = isInEntries() && levels.size() == 2;
    if (!isEntry)
      requireRoom();
    Level &level = levels.back();
    if (!isInEntries() || levels[0].key == visited) {
      if (isEntry)
        visit(value, fmt::format("{}[{}]", visited,
                                 level.value.is_object() ? abbreviate(dumpJson(level.key), 80)
                                                         : std::to_string(level.count)));
      else if (level.value.is_object())
        level.value[level.key] = std::move(value);
      else
        level.value.push_back(std::move(value));
    }
    ++level.count;
    return true;
  }

  void requireRoom() const {
    const Level &level = levels.back();
    if (level.value.is_object() && level.count == maxKeys)
      fail(levels.size() - 1, fmt::format("the object is over the limit of {} keys", maxKeys));
    if (level.count == maxListLength)
      fail(levels.size() - 1, fmt::format("the list is over the limit of {} items", maxListLength));
  }

  /// Names the place by its first `depth` levels.
  [[noreturn]] void fail(std::size_t depth, const std::string &message) const {
    std::string path;
    for (std::size_t i = 0; i < depth; ++i)
      path += levels[i].value.is_object() ? (i > 0 ? "." : "") + abbreviate(levels[i].key, 60)
                                          : fmt::format("[{}]", levels[i].count);
    throw InputError(fmt::format("{}: {}{}{}", file, path, path.empty() ? "" : ": ", message));
  }

  [[noreturn]] void explain(rapidjson::ParseResult error, const std::string &text,
                            bool isAtEnd) const {
    if (error.Code() == rapidjson::kParseErrorDocumentEmpty)
      fail(0, kind == Kind::Space
                  ? R"(the file is empty; the least it needs is {"payload": "x.mlir"})"
                  : "the file is empty");
    std::string message =
        fmt::format("not valid JSON: {}", rapidjson::GetParseError_En(error.Code()));
    if (error.Code() == rapidjson::kParseErrorNumberTooBig)
      message = "a number is too large";
    else if (isAtEnd && error.Code() == rapidjson::kParseErrorUnspecificSyntaxError)
      message = "a comment is not closed; add */";
    else if (isAtEnd && !levels.empty())
      message = "the file is cut short, or a bracket or a quote is missing";
    throw InputError(placeIn(file, text, error.Offset()) + ": " + message);
  }

  const std::string &file;
  Kind kind;
  std::string_view visited;
  EntryVisitor visit;
  std::vector<Level> levels;
  std::size_t values = 0;
  Json root;
};

} // namespace

Json parseSpaceJson(const std::string &text, const std::string &file) {
  return ValueBuilder(file, ValueBuilder::Kind::Space).parse(text);
}

Json parseResultsJson(const std::string &text, const std::string &file, bool &wasLeftOpen,
                      std::string_view visited, const EntryVisitor &visit) {
  ValueBuilder builder(file, ValueBuilder::Kind::Results, visited, visit);
  Json header = builder.parse(text);
  wasLeftOpen = builder.wasLeftOpen;
  return header;
}

} // namespace tiletune::inline core_io
