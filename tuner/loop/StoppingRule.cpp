#include "tuner/loop/StoppingRule.h"

#include <algorithm>
#include <cmath>

namespace tiletune::inline tuner_loop {
namespace {

/// A smaller gain is within the noise of a screening.
constexpr double leastGain = 1.02;
constexpr double leastPatience = 3;

/// The patience for each doubling of a space's size. Where most kernels are nearly as fast as the
/// best, an untried one is unlikely to be much faster.
double trialsPerDoubling(std::vector<Micros> times) {
  constexpr double least = 2;
  constexpr double most = 6;
  constexpr double whileAllFail = 15;
  constexpr double wideSpread = 0.3;
  if (times.empty())
    return whileAllFail;
  std::ranges::sort(times);
  const double spread = (times[times.size() / 2] / std::max(times[0], Micros(1e-9))) - 1;
  return std::lerp(least, most, std::clamp(spread / wideSpread, 0.0, 1.0));
}

} // namespace

double trialsToConverge(const TrialIndex &index, double validConfigs, AutoBudget budget) {
  std::map<RowId, const Trial *> inOrder;
  for (const auto &[config, trial] : index.trials())
    inOrder[trial.id] = &trial;
  std::optional<Micros> best;
  std::vector<Micros> times;
  double sinceGain = 0;
  for (const auto &[id, trial] : inOrder) {
    ++sinceGain;
    if (!trial->time)
      continue;
    times.push_back(trial->median());
    if (!best || leastGain * trial->median() < *best) {
      best = trial->median();
      sinceGain = 0;
    }
  }
  const double patience =
      trialsPerDoubling(std::move(times)) * std::log2(validConfigs) * std::sqrt(budget.share);
  return std::max(0.0, std::max(leastPatience, patience) - sinceGain);
}

} // namespace tiletune::inline tuner_loop
