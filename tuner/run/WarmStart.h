#pragma once

#include "results/Database.h"
#include "tuner/loop/Summary.h"
#include "tuner/search/Strategy.h"

namespace tiletune::inline tuner_run {

struct WarmStart {
  std::vector<PastRun> runs;
  std::vector<WarmStartSource> sources; ///< Where each run is from.
};

/// The trials of the studies most like `study`: of the same space and target, or imported under its
/// name. They guide a search of `space`, and never answer for it.
WarmStart findWarmStart(Database &database, const Study &study, const Space &space);

/// "200 trials of ... and 2 more".
std::string describe(const std::vector<WarmStartSource> &sources);

} // namespace tiletune::inline tuner_run
