#include "tuner/run/GroupSpace.h"

#include "core/Error.h"
#include "tuner/space/MlirText.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <regex>

namespace tiletune::inline tuner_run {
namespace {

constexpr const char *mainSequence =
    R"(transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
  %group = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
  transform.include @group failures(propagate) (%group) : (!transform.any_op) -> ()
  transform.yield
})";

std::string withoutPrefix(const std::string &text, const std::string &group) {
  return std::regex_replace(std::regex_replace(text, std::regex("\\b" + group + "_"), ""),
                            std::regex("@" + group + "\\b"), "@group");
}

/// Where the sequence `name` starts and ends in `mask`; nothing if it has none.
std::optional<std::pair<std::size_t, std::size_t>> findSequence(const std::string &mask,
                                                                const std::string &name) {
  std::smatch found;
  if (!std::regex_search(
          mask, found,
          std::regex(R"(transform\.named_sequence\s+(private\s+)?@)" + name + R"(\s*\()")))
    return std::nullopt;
  const std::size_t start = found.position();
  // It ends with the first pair of braces that holds a yield.
  int depth = 0;
  for (std::size_t at = start; at < mask.size(); ++at) {
    depth += mask[at] == '{' ? 1 : 0;
    if (mask[at] == '}' && --depth == 0 && mask.find("transform.yield", start) < at)
      return std::pair(start, at + 1);
  }
  return std::nullopt;
}

/// Without comments, blank lines and the sequences of the other groups.
std::string scheduleOf(const SpaceFile &file, const std::string &group) {
  Source source = file.sources.size() > 1 ? file.sources[1].source() : Source();
  const std::string original = maskOf(source);
  for (const std::string &name : file.groups)
    if (!findSequence(original, name))
      throw InputError(fmt::format(
          R"({}: "groups" names {}, but the schedule's file has no transform.named_sequence @{})",
          file.path.string(), name, name));
  for (std::size_t at = 0; at < original.size(); ++at)
    source.text[at] = original[at] == ' ' ? ' ' : source.text[at];
  std::vector<std::string> others = file.groups;
  others.emplace_back("__transform_main");
  for (const std::string &name : others)
    if (const auto place = findSequence(maskOf(source), name); place && name != group)
      source.text.replace(place->first, place->second - place->first,
                          name == others.back() ? mainSequence : "");
  return std::regex_replace(withoutPrefix(source.text, group), std::regex(R"(\s*\n\s*)"), "\n");
}

} // namespace

Bindings bindingsOfGroup(const Bindings &bindings, const std::string &group) {
  Bindings own;
  for (const auto &[name, value] : bindings)
    if (name.starts_with(group + "_"))
      own.push_back({name.substr(group.size() + 1), value});
  return own;
}

SpaceFile cutOutGroup(const SpaceFile &file, const Problem &problem, const FusionGroup &group,
                      const Machine &machine) {
  MlirTexts texts = {{"group.mlir", group.text}, {"schedule.mlir", scheduleOf(file, group.name)}};
  // Groups of one rule are problems of one space, so that each gives the next a warm start.
  Bindings sizes = problem.space.problem;
  for (std::size_t i = 0; i < group.sizes.size(); ++i)
    sizes.push_back({fmt::format("group_size_{}", i), group.sizes[i]});
  Json json = {
      {"name", fmt::format("{}-group", nameOf(group.rule))},
      {"payload", "group.mlir"},
      {"schedule", "schedule.mlir"},
      {"problems", Json::array({toJson(sizes)})},
      {"default", Json::array({toJson(bindingsOfGroup(problem.filePreferred, group.name))})}};
  for (const Bindings &start : problem.otherStarts)
    json["default"].push_back(toJson(bindingsOfGroup(start, group.name)));
  for (std::size_t i = 2; i < file.sources.size(); ++i) {
    json["libraries"].push_back(fmt::format("library{}.mlir", i - 1));
    texts[json["libraries"].back()] = file.sources[i].source().text;
  }
  const std::string prefix = group.name + "_";
  for (const auto &[name, values] : problem.fileSpace.parameters)
    if (name.starts_with(prefix))
      json["parameters"][name.substr(prefix.size())] = toJson(Value(values));
  const auto isOwn = [&](std::size_t variable) {
    return variable < problem.space.problem.size() || file.names[variable].starts_with(prefix);
  };
  for (const Formula &constraint : file.constraints)
    if (std::ranges::all_of(constraint.variables(), isOwn))
      json["constraints"].push_back(withoutPrefix(constraint.text(), group.name));
  SpaceFile space = readSpace(json, file.path, machine, &texts);
  space.isInMemory = space.isGroup = true;
  return space;
}

} // namespace tiletune::inline tuner_run
