#pragma once

#include "results/Records.h"
#include "results/TimeRatio.h"

namespace tiletune::inline results {

/// One winner, compared with a newer kernel for the same problem.
struct Check {
  TrialReport winner;
  GateVerdict verdict = GateVerdict::Broken;
  std::string reason; ///< Why it is broken, or a remark.
  std::optional<TimeRatio> ratio;
  Micros baselineTime{};
  Micros time{};
  bool accepted = false;
};

/// The result of a regression gate.
struct RegressionReport {
  double threshold = 0; ///< The slowdown that fails, as a fraction.
  std::vector<Check> checks;
  std::vector<std::string> unchecked; ///< A sentence for each problem that was left out.
};

/// The worst verdict among those that were not accepted.
GateVerdict overallVerdict(std::span<const Check> checks);

} // namespace tiletune::inline results
