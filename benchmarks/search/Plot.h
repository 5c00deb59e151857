#pragma once

#include <map>
#include <string>
#include <vector>

namespace tiletune {

/// A mean fraction of the optimum, by the number of trials.
struct Curve {
  std::string label;
  std::map<std::size_t, double> scores;
};

/// An SVG image of `curves`, from 10 to 200 trials.
std::string plotConvergence(const std::vector<Curve> &curves);

} // namespace tiletune
