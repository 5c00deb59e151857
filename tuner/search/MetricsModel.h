#pragma once

#include "core/Kernel.h"
#include "tuner/search/Covariance.h"

#include <optional>

namespace tiletune::inline tuner_search {

/// Configurations with the metrics of their code.
struct CompiledPoints {
  Points points;
  std::vector<const CodeMetrics *> metrics;
};

/// A second Gaussian process, for candidates that have been compiled. Beside the features of a
/// configuration it has the metrics of its code, such as its spills.
class MetricsModel {
public:
  /// For each of `ready`, by how much it is expected to exceed the best of `speeds`, which are
  /// those of `tried`. `plain` is the covariance of the features alone, which are of these `kinds`.
  std::vector<float> expectedImprovements(const Covariance &plain, std::vector<FeatureKind> kinds,
                                          const CompiledPoints &tried,
                                          std::span<const std::optional<double>> speeds,
                                          const CompiledPoints &ready);

private:
  std::vector<std::string> names; ///< Of the metrics that `covariance` has.
  std::optional<Covariance> covariance;
  Eigen::Index nextFit = 0;
};

} // namespace tiletune::inline tuner_search
