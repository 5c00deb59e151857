#pragma once

#include <limits>
#include <map>
#include <string>
#include <vector>

namespace tiletune {

/// A target for the time of one benchmark over that of another.
struct Ratio {
  std::string label;
  std::string numerator;
  std::string denominator;
  double least = 0;
  double most = std::numeric_limits<double>::infinity();
  std::vector<std::string> others; ///< The fastest of these and `numerator` is the numerator.
  std::string group;               ///< Its ratios get a geometric mean, of `leastMean` or more.
  double leastMean = 0;
  std::string obstacle; ///< Why it cannot be measured, which counts as a miss.
  std::string failure;  ///< A wrong result or an error; it may be set while the benchmarks run.
};

/// Runs the registered benchmarks interleaved, then prints the ratios of their median times.
/// `known` holds times, in seconds, that come from elsewhere. Returns 1 if a target is missed, and
/// 3 if a ratio has a failure. A first argument --ratios_out=FILE also writes the ratios as JSON.
int runAndCompare(int argc, char **argv, const std::vector<Ratio> &ratios,
                  std::map<std::string, double> known = {});

} // namespace tiletune
