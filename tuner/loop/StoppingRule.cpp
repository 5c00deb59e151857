#include "tuner/loop/StoppingRule.h"

#include <cmath>

namespace tiletune::inline tuner_loop {
namespace {

/// A smaller gain is within the noise of a screening.
constexpr double leastGain = 1.02;
constexpr double trialsPerDoubling = 3;
constexpr double leastPatience = 3;
/// While nothing has passed, a search goes on this many times as long.
constexpr double patienceWithFailures = 5;

} // namespace

double trialsToConverge(const TrialIndex &index, double validConfigs, AutoBudget budget) {
  std::map<RowId, const Trial *> inOrder;
  for (const auto &[config, trial] : index.trials())
    inOrder[trial.id] = &trial;
  std::optional<Micros> best;
  double sinceGain = 0;
  for (const auto &[id, trial] : inOrder) {
    ++sinceGain;
    if (trial->time && (!best || leastGain * trial->median() < *best)) {
      best = trial->median();
      sinceGain = 0;
    }
  }
  const double patience = std::max(leastPatience, trialsPerDoubling * std::log2(validConfigs) *
                                                      std::sqrt(budget.share));
  return std::max(0.0, (patience * (best ? 1 : patienceWithFailures)) - sinceGain);
}

} // namespace tiletune::inline tuner_loop
