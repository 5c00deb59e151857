#include "tuner/formats/T1.h"

#include "core/io/JsonField.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>

namespace tiletune::inline tuner_formats {
namespace {

constexpr std::size_t maxParameters = 1000;

std::vector<JsonField> limitedItems(const JsonField &list, std::size_t limit) {
  std::vector<JsonField> items = list.items();
  if (items.size() > limit)
    list.fail(fmt::format("the list is over the limit of {} items", limit));
  return items;
}

} // namespace

SpaceFile readT1(const Json &json, const std::filesystem::path &path) {
  const JsonField section = JsonField(json, path.string()).at("ConfigurationSpace");
  SpaceFile file{.path = path, .name = path.stem(), .problems = {{}}};
  for (const JsonField &parameter : limitedItems(section.at("TuningParameters"), maxParameters)) {
    const JsonField name = parameter.at("Name");
    if (std::ranges::find(file.names, name.string()) != file.names.end())
      name.fail(fmt::format("another parameter is named '{}' too", name.string()));
    file.names.push_back(name.string());
    const JsonField values = parameter.at("Values");
    file.parameters.push_back({name.string(), values.isString()
                                                  ? Formula(values.place(), values.string(), {})
                                                  : Formula(values.place(), values.value())});
  }
  // A condition's own list of "Parameters" is often incomplete, so the expression decides.
  if (const std::optional<JsonField> conditions = section.find("Conditions")) {
    for (const JsonField &condition : limitedItems(*conditions, maxConstraints)) {
      const JsonField expression = condition.at("Expression");
      file.constraints.emplace_back(expression.place(), expression.string(), file.names);
    }
  }
  return file;
}

} // namespace tiletune::inline tuner_formats
