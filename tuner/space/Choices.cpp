#include "tuner/space/Choices.h"

#include "core/Error.h"
#include "core/Text.h"
#include "tuner/expression/Expression.h"
#include "tuner/space/MlirText.h"

#include <fmt/format.h>

namespace tiletune::inline tuner_space {
namespace {

constexpr std::size_t nowhere = std::string::npos;
constexpr std::size_t maxChoices = 1000;

class ChoiceReader {
public:
  explicit ChoiceReader(const Source &source) : source(source), mask(maskOf(source)) {}

  std::vector<Choice> readAll() {
    constexpr std::string_view prefix = "transform.tune.";
    std::vector<Choice> choices;
    for (const char *generic : {"\"transform.tune.knob\"(", "\"transform.tune.alternatives\"("})
      if (const std::size_t start = source.text.find(generic);
          start != nowhere && mask[start] == '"' && source.text.find("selected", start) == nowhere)
        throw InputError(placeIn(source, start) +
                         ": an open choice in the generic form cannot be tuned; "
                         "print the file with mlir-opt to get the usual form");
    for (std::size_t start = 0; (start = mask.find(prefix, start)) != nowhere; ++start) {
      at = start + prefix.size();
      Choice choice{.isKnob = accept("knob")};
      if ((!choice.isKnob && !accept("alternatives")) || !accept("<") || !accept("\""))
        continue;
      const std::size_t name = at;
      at = std::min(mask.find('"', at), mask.size());
      choice.name = source.text.substr(name, at - name);
      if (!accept("\"") || !accept(">"))
        continue;
      choice.offset = at;
      if (choice.isKnob ? !accept("options") || !accept("=") : accept("selected_region"))
        continue;
      choice.place = placeIn(source, start);
      if (choices.size() == maxChoices)
        throw InputError(
            fmt::format("{}: the file is over the limit of {} choices", choice.place, maxChoices));
      choice.options =
          choice.isKnob ? readOptions(choice) : fmt::format("range({})", countRegions());
      choices.push_back(std::move(choice));
    }
    return choices;
  }

private:
  bool accept(std::string_view word) {
    const std::size_t next = std::min(mask.find_first_not_of(" \t\n", at), mask.size());
    const bool found = std::string_view(mask).substr(next).starts_with(word);
    at = found ? next + word.size() : at;
    return found;
  }

  /// Moves to the first of `ends` that is outside any brackets.
  void skipTo(std::string_view ends) {
    for (int depth = 0; at < mask.size() && (depth > 0 || ends.find(mask[at]) == nowhere); ++at) {
      // Not the > of an arrow, nor a comparison in an affine set.
      const bool angle = mask[at - 1] != '-' && mask[at + 1] != '=';
      if (std::string_view(angle ? "([{<" : "([{").find(mask[at]) != nowhere)
        ++depth;
      else if (std::string_view(angle ? ")]}>" : ")]}").find(mask[at]) != nowhere)
        --depth;
    }
  }

  int countRegions() {
    const auto skipBraces = [&] {
      skipTo("{");
      at = std::min(at + 1, mask.size());
      skipTo("}");
      accept("}");
    };
    if (accept("attributes"))
      skipBraces();
    int count = 1;
    for (skipBraces(); accept(","); skipBraces())
      ++count;
    return count;
  }

  std::string readOptions(Choice &choice) {
    if (const std::size_t start = at; accept("#")) {
      const std::string alias(
          trim(std::string_view(mask).substr(start, mask.find_first_of(" \t\n{", at) - start)));
      for (at = 0; (at = mask.find(alias, at)) < start;)
        if (at += alias.size(); accept("="))
          break;
      if (at >= start)
        return "";
    }
    if (accept("${"))
      return source.text.substr(at, mask.find('}', at) - at);
    const bool dense = accept("array<");
    if (dense)
      skipTo(":>");
    if (!accept(dense ? ":" : "["))
      return "";
    std::vector<std::string> items;
    while (at < mask.size() && !accept(dense ? ">" : "]")) {
      const std::size_t begin = std::min(mask.find_first_not_of(" \t\n", at), mask.size());
      skipTo(dense ? ",>" : ",]");
      items.push_back(
          readOption(choice, begin, trim(std::string_view(mask).substr(begin, at - begin))));
      accept(",");
    }
    return fmt::format("[{}]", fmt::join(items, ", "));
  }

  /// A number, boolean, string or list is that value; any other attribute is its text.
  std::string readOption(Choice &choice, std::size_t begin, std::string_view masked) const {
    const std::string spelling = source.text.substr(begin, masked.size());
    if (masked.starts_with("${") && masked.find('}') + 1 == masked.size())
      return spelling.substr(2, spelling.size() - 3);
    Value value;
    try {
      value = Expression(spelling.substr(0, masked.find(':')), {}).evaluate({}).normalized();
    } catch (const InputError &) {
      value = spelling;
    }
    choice.spellings.try_emplace(value.literal(), spelling);
    return value.literal();
  }

  const Source &source;
  std::string mask;
  std::size_t at = 0;
};

} // namespace

std::string Choice::selection(const Value &value) const {
  const auto spelling = spellings.find(value.literal());
  const std::string text = spelling == spellings.end() ? value.literal() : spelling->second;
  return isKnob ? " = " + text + " from " : " selected_region = " + text + " ";
}

std::vector<Choice> findChoices(const Source &source) { return ChoiceReader(source).readAll(); }

} // namespace tiletune::inline tuner_space
