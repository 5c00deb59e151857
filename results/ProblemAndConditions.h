#pragma once

#include "results/Records.h"

namespace tiletune::inline results {

/// What the studies that succeed each other have in common, as a space is edited or the toolchain
/// changes. The view `current_studies` has one study for each.
struct ProblemAndConditions {
  explicit ProblemAndConditions(const Study &study)
      : space(study.space), problem(canonicalKey(study.problem)), device(study.device),
        cache(study.cache), threads(study.threads) {}

  ProblemAndConditions withoutProblem() const {
    ProblemAndConditions conditions = *this;
    conditions.problem.clear();
    return conditions;
  }

  friend auto operator<=>(const ProblemAndConditions &, const ProblemAndConditions &) = default;

  std::string space;
  std::string problem;
  std::string device;
  std::string cache;
  int threads;
};

} // namespace tiletune::inline results
