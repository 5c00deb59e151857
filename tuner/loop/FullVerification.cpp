#include "tuner/loop/FullVerification.h"

#include "core/Interrupt.h"
#include "results/Verification.h"

#include <fmt/format.h>

#include <algorithm>

namespace tiletune::inline tuner_loop {
namespace {

/// A leader that is `gain` times as fast as the best verified trial is verified if verification has
/// taken no more than `share` of the run so far. Large gains are few, and come early.
struct LeaderRule {
  double gain;
  double share;
};
constexpr auto leaderRules = std::to_array<LeaderRule>({{1.05, 0.03}, {1.5, 0.1}});

/// How many of the finalists will not have been verified as leaders.
constexpr int expectedNewFinalists = 5;

} // namespace

bool FullVerification::isEligible(const Trial &trial) const {
  return !awaitsVerification(trial) ||
         (search.trials().findById(trial.id) && !lost.contains(trial.id));
}

bool FullVerification::isWorthVerifying(const Trial &leader) const {
  const std::vector<const Trial *> verified = search.trials().rankedVerified();
  if (verified.empty())
    return true;
  // Where screening lets wrong kernels through, they would lead the search astray.
  return leader.clearlyBeats(*verified[0]) &&
         std::ranges::any_of(leaderRules, [&](const LeaderRule &rule) {
           return verified[0]->median() >= rule.gain * leader.median() &&
                  (screeningMissedFault || spent <= rule.share * search.elapsed());
         });
}

void FullVerification::reviewLeader() {
  while (options.mode == LoopMode::Tune && !search.isOutOfTime()) {
    const Trial *leader = search.trials().fastestTrial();
    if (!leader || !awaitsVerification(*leader) || !isEligible(*leader) ||
        !isWorthVerifying(*leader))
      return;
    verify(*leader);
  }
}

void FullVerification::verifyScreened() {
  if (options.mode != LoopMode::Check)
    return;
  for (const Trial *trial : search.trials().ranked()) {
    if (attempts > 0 && search.isPastBudget())
      return;
    if (!awaitsVerification(*trial) || !isEligible(*trial))
      continue;
    evaluator.acquire();
    verify(*trial);
    evaluator.release();
  }
}

void FullVerification::verify(const Trial &trial) {
  throwIfInterrupted();
  // A run beside this one may have settled it.
  const Trial stored = store.trial(trial.id);
  const std::optional<Config> config = search.trials().configOf(stored);
  if (!awaitsVerification(stored) || !config) {
    search.trials().put(stored);
    return;
  }
  search.prepare();
  const Seconds start = search.elapsed();
  const Evaluation evaluation = evaluator.verify(*config, store.kernel(stored.kernel));
  const Seconds cost = search.elapsed() - start;
  spent += cost;
  ++attempts;
  if (const auto *loss = std::get_if<Lost>(&evaluation.outcome)) {
    lost.insert(stored.id);
    events.warn(fmt::format("trial {} cannot win, since its full verification did not end: {}; a "
                            "rerun tries again",
                            stored.id, loss->reason));
    return;
  }
  if (const auto *failure = std::get_if<Failure>(&evaluation.outcome)) {
    screeningMissedFault = true;
    events.warnOnce(fmt::format("trial {} passed the screening, but is {} in the full verification",
                                stored.id, nameOf(failure->status)));
    search.demote(stored, *failure, "it passed the screening, and failed the full verification");
    return;
  }
  search.reserveForVerification(expectedNewFinalists * cost);
  search.promote(stored, evaluation.note);
}

} // namespace tiletune::inline tuner_loop
