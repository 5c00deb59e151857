#pragma once

#include "tuner/space/Space.h"

namespace tiletune {

/// A space from pairs of a name and an expression for its values.
inline Space makeSpace(const std::vector<std::pair<std::string, std::string>> &parameters,
                       const std::vector<std::string> &constraints = {}) {
  Space space;
  std::vector<std::string> names;
  for (const auto &[name, values] : parameters) {
    names.push_back(name);
    space.parameters.push_back({name, Expression(values, {}).evaluate({}).list()});
  }
  for (const std::string &constraint : constraints)
    space.constraints.emplace_back("constraint", constraint, names);
  return space;
}

} // namespace tiletune
