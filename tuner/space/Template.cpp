#include "tuner/space/Template.h"

#include "core/Error.h"
#include "core/io/TextFile.h"
#include "tuner/space/MlirText.h"

#include <fmt/format.h>

#include <algorithm>

namespace tiletune::inline tuner_space {
namespace {

constexpr std::size_t maxHoles = 20'000;

} // namespace

Template::Template(Source source, const std::vector<std::string> &names, const Bindings &constants)
    : original(std::move(source)) {
  const std::string mask = maskOf(original);
  std::size_t line = 1;
  std::size_t lineStart = 0;
  bool inSchedule = false;
  for (std::size_t at = 0; at < mask.size(); ++at) {
    const std::string_view rest = std::string_view(mask).substr(at);
    if (rest[0] == '\n') {
      ++line;
      lineStart = at + 1;
    } else if (rest.starts_with("func.func") || rest.starts_with("transform.named_sequence")) {
      inSchedule = rest[0] == 't';
    } else if (rest.starts_with("${")) {
      const std::size_t length = rest.find('}') + 1;
      const Formula formula(fmt::format("{}:{}:{}", original.name, line, at - lineStart + 1),
                            std::string_view(original.text).substr(at + 2, length - 3), names,
                            constants);
      if (holes.size() == maxHoles)
        formula.fail(fmt::format("the file is over the limit of {} substitutions", maxHoles));
      holes.push_back(
          {at,
           at + length,
           {formula.variables().begin(), formula.variables().end()},
           [formula](std::span<const Value> values) { return formula.evaluate(values).text(); },
           inSchedule});
    }
  }
  for (const Choice &choice : findChoices(original))
    if (const std::size_t variable = std::ranges::find(names, choice.name) - names.begin();
        variable < names.size())
      holes.push_back({choice.offset,
                       choice.offset,
                       {variable},
                       [choice, variable](std::span<const Value> values) {
                         return choice.selection(values[variable]);
                       }});
  std::ranges::sort(holes, {}, &Hole::begin);
}

Source Template::render(std::span<const Value> values) const {
  constexpr std::size_t maxGrowth = std::size_t{16} << 20;
  Source result{original.name};
  std::size_t copied = 0;
  for (const Hole &hole : holes) {
    result.text.append(original.text, copied, hole.begin - copied);
    result.text += hole.fill(values);
    if (result.text.size() > original.text.size() + maxGrowth)
      throw InputError(placeIn(original, hole.begin) +
                       ": the substitutions are over the limit of 16 MiB");
    copied = hole.end;
  }
  result.text.append(original.text, copied);
  return result;
}

void Template::relocate(Diagnostic &diagnostic, std::span<const Value> values) const {
  if (diagnostic.file != original.name || diagnostic.line < 1 || diagnostic.column < 1)
    return;
  const std::string rendered = render(values).text;
  std::size_t offset = 0;
  for (int line = 1; line < diagnostic.line; ++line)
    offset = std::min(rendered.find('\n', offset), rendered.size()) + 1;
  offset += diagnostic.column - 1;
  // Undo the substitutions from the front, so that what lies before `offset` is the original.
  for (const Hole &hole : holes) {
    if (offset < hole.begin)
      break;
    const std::size_t end = hole.begin + hole.fill(values).size();
    offset = offset < end ? hole.begin : offset - end + hole.end;
  }
  std::tie(diagnostic.line, diagnostic.column) = positionIn(original.text, offset);
}

bool Template::uses(std::size_t variable) const {
  return std::ranges::any_of(holes, [&](const Hole &hole) {
    return std::ranges::binary_search(hole.variables, variable);
  });
}

std::string Template::payloadFillings(std::size_t first, std::span<const Value> values) const {
  std::string fillings;
  for (const Hole &hole : holes)
    if (!hole.inSchedule && !hole.variables.empty() && hole.variables.back() >= first)
      fillings += hole.fill(values) + "\n";
  return fillings;
}

} // namespace tiletune::inline tuner_space
