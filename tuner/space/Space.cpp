#include "tuner/space/Space.h"

#include "core/Error.h"

#include <algorithm>

namespace tiletune::inline tuner_space {

double Space::declared() const {
  double count = 1;
  for (const Parameter &parameter : parameters)
    count *= static_cast<double>(parameter.values.size());
  return count;
}

Value::List Space::variables(const Config &config) const {
  Value::List values;
  for (const Binding &binding : problem)
    values.push_back(binding.value);
  for (std::size_t i = 0; i < parameters.size(); ++i)
    values.push_back(parameters[i].values[config[i]]);
  return values;
}

Bindings Space::bindings(const Config &config) const {
  Bindings result;
  for (std::size_t i = 0; i < parameters.size(); ++i)
    result.push_back({parameters[i].name, parameters[i].values[config[i]]});
  return result;
}

std::optional<Config> Space::find(const Bindings &bindings) const {
  if (bindings.size() != parameters.size())
    return std::nullopt;
  Config config;
  for (const Parameter &parameter : parameters) {
    const Value *wanted = lookup(bindings, parameter.name);
    // true equals 1, but is spelled differently in MLIR.
    const auto found = std::ranges::find_if(parameter.values, [&](const Value &value) {
      return wanted && value == *wanted && value.literal() == wanted->literal();
    });
    if (found == parameter.values.end())
      return std::nullopt;
    config.push_back(static_cast<std::uint32_t>(found - parameter.values.begin()));
  }
  return satisfiesConstraints(config) ? std::optional(config) : std::nullopt;
}

bool Space::satisfiesConstraints(const Config &config) const {
  const Value::List values = variables(config);
  try {
    return std::ranges::all_of(constraints, [&](const Formula &constraint) {
      return constraint.evaluate(values).truthy();
    });
  } catch (const InputError &) {
    // Listing the space reports it.
    return false;
  }
}

} // namespace tiletune::inline tuner_space
