#pragma once

#include "tuner/space/Formula.h"

namespace tiletune::inline tuner_space {

/// For each parameter, the position of its value.
using Config = std::vector<std::uint32_t>;

struct ConfigHash {
  std::size_t operator()(const Config &config) const {
    std::size_t hash = 0;
    for (const std::uint32_t position : config)
      hash = (hash + position + 1) * 0x9e3779b97f4a7c15U;
    return hash;
  }
};

struct Parameter {
  std::string name;
  Value::List values;
};

/// The parameters and constraints of one problem.
struct Space {
  Bindings problem;
  std::vector<Parameter> parameters;
  /// Over the problem's names, then the parameters.
  std::vector<Formula> constraints;

  /// The number of configurations before the constraints.
  double declared() const;
  /// The values of all the variables that formulas use.
  Value::List variables(const Config &config) const;
  Bindings bindings(const Config &config) const;
  bool satisfiesConstraints(const Config &config) const;
  /// The valid configuration with exactly these names and values, if there is one.
  std::optional<Config> find(const Bindings &bindings) const;
};

} // namespace tiletune::inline tuner_space
