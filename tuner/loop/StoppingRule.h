#pragma once

// When a search with an automatic budget ends. It depends only on the stored trials, so a rerun
// reaches the same answer.

#include "tuner/loop/Budget.h"
#include "tuner/loop/TrialIndex.h"

namespace tiletune::inline tuner_loop {

/// A kernel with this share of its limit has too little left to gain.
inline constexpr double shareThatIsEnough = 0.95;

/// After so many more trials without a gain, another is unlikely. 0 if the search has converged.
double trialsToConverge(const TrialIndex &index, double validConfigs, AutoBudget budget);

} // namespace tiletune::inline tuner_loop
