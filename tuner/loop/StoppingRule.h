#pragma once

// When a search with an automatic budget ends. It depends only on the stored trials, so a rerun
// reaches the same answer.

#include "tuner/loop/Budget.h"
#include "tuner/loop/TrialIndex.h"

namespace tiletune::inline tuner_loop {

/// A kernel with this share of its limit has too little left to gain.
inline constexpr double shareThatIsEnough = 0.95;

/// Whether so many trials have passed since the last gain that another is unlikely.
bool hasConverged(const TrialIndex &index, double validConfigs, AutoBudget budget);

} // namespace tiletune::inline tuner_loop
