#include "tuner/loop/Retiming.h"

#include "core/Error.h"
#include "results/Verification.h"
#include "tuner/loop/Finals.h"

#include <fmt/format.h>

#include <algorithm>

namespace tiletune::inline tuner_loop {

using namespace std::chrono_literals;

Retiming::Retiming(const LoopParts &parts, const LoopOptions &options, Search &search,
                   FullVerification &verification)
    : evaluator(parts.evaluator), store(parts.store), events(parts.events), options(options),
      search(search), verification(verification),
      followsMerge(store.awaitsFinals(store.study().id)) {
  // The winner of a merge has not been timed beside its rivals, so it is no incumbent.
  if (const RowId winner = store.study().winner;
      winner != 0 && !followsMerge && store.trial(winner).finals != 0)
    incumbent = winner;
}

void Retiming::checkDrift() {
  if (options.mode != LoopMode::Tune || search.sincePrepared() - lastControl < 10s || hasDrifted ||
      search.isOutOfTime())
    return;
  if (!control.time) {
    const std::vector<const Trial *> ranked = search.trials().rankedVerified();
    if (ranked.empty())
      return;
    control = *ranked[0];
  }
  const Evaluation evaluation = evaluator.measure(store.kernel(control.kernel), std::nullopt);
  lastControl = search.sincePrepared();
  // A stalled machine or a lost runner says nothing against a kernel that has passed.
  if (const auto *failure = std::get_if<Failure>(&evaluation.outcome);
      failure && failure->status != Status::TimedOut)
    search.demote(std::exchange(control, {}), *failure);
  const auto *samples = std::get_if<Measurement>(&evaluation.outcome);
  if (!samples)
    return;
  store.recordControl(control.id, *samples);
  const Trial again{.time = estimate(samples->samples)};
  const double change = (again.median() / control.median()) - 1;
  hasDrifted =
      std::abs(change) > 0.15 && (again.clearlyBeats(control) || control.clearlyBeats(again));
  if (hasDrifted)
    events.warnOnce(fmt::format(
        "{}: the time of trial {} has moved by {:+.0f}%, so more finalists will be retimed",
        evaluator.runners() > 1 ? "the runners' speeds differ or are drifting"
                                : "the machine's speed is drifting",
        control.id, 100 * change));
}

/// Whether a run that ended early left `trial` unverified, though it may beat the finals' winner.
bool Retiming::isOpenChallenge(const Trial &trial, const Trial &winner) {
  return awaitsVerification(trial) && trial.clearlyBeats(winner) &&
         store.wasScreenedAfter(trial.id, winner.finals);
}

bool Retiming::areFinalsCurrent(const Trial &usual) {
  const Trial *best = findBest(search.trials(), store.study().winner);
  return best && !search.hasNewTimes() && !followsMerge && best->finals != 0 &&
         (!usual.time || usual.finals == best->finals) &&
         std::ranges::none_of(search.trials().ranked(),
                              [&](const Trial *trial) { return isOpenChallenge(*trial, *best); });
}

/// Finals that an earlier study held among the same kernels are not held again.
bool Retiming::adoptEarlierFinals(const Trial &usual) {
  const EarlierResults &earlier = search.earlierResults();
  const Study &study = earlier.latestStudy();
  if (study.winner == 0 || incumbent != 0 || !options.retry.empty() || store.awaitsFinals(study.id))
    return false;
  const Trial oldWinner = store.trial(study.winner);
  std::map<std::string, const Trial *> timedThen;
  for (const Trial &trial : earlier.latestTrials())
    if (trial.time)
      timedThen[trial.kernel] = &trial;
  std::vector<std::pair<RowId, Measurement>> finalists;
  RowId winner = 0;
  for (const Trial *trial : search.trials().ranked()) {
    const auto old = timedThen.find(trial->kernel);
    if (old == timedThen.end() || trial->finals != 0)
      return false;
    const bool wasFinalist = old->second->finals == oldWinner.finals;
    if (wasFinalist ? awaitsVerification(*trial)
                    : trial->id == usual.id || isOpenChallenge(*old->second, oldWinner))
      return false;
    if (wasFinalist)
      finalists.emplace_back(trial->id, store.samples(*old->second, "final"));
    winner = trial->kernel == oldWinner.kernel ? trial->id : winner;
  }
  if (winner == 0 || oldWinner.finals == 0)
    return false;
  store.recordFinals(finalists, winner, study.copyRate);
  for (const auto &[id, samples] : finalists)
    search.trials().put(store.trial(id));
  return true;
}

void Retiming::finish() {
  if (options.mode != LoopMode::Tune)
    return;
  const TrialIndex &index = search.trials();
  const Trial *listed = options.defaultConfig ? index.find(*options.defaultConfig) : nullptr;
  const Trial usual = listed ? index.original(*listed) : Trial();
  if (usual.id != 0)
    store.setDefault(usual.id);
  if (!index.fastestTrial() || areFinalsCurrent(usual) || adoptEarlierFinals(usual))
    return;
  const Trial *best = findBest(index, store.study().winner);
  const Micros time = (best ? best : index.fastestTrial())->median();
  evaluator.acquire();
  search.prepare();
  events.emit(PhaseEvent{"retiming the finalists"});
  const Seconds allowance = search.finalsAllowance();
  const double affordable = std::max(2.0, 2 * allowance / (6 * time));
  holdFinals({.places = static_cast<std::size_t>(std::min(hasDrifted ? 10.0 : 5.0, affordable)),
              .semifinalPlaces = static_cast<std::size_t>(std::min(32.0, affordable / 6)),
              .defaultTrial = usual.id,
              .incumbent = incumbent,
              .allowance = allowance,
              .seed = options.seed},
             search, verification, store, evaluator);
  if (const Trial *winner = findBest(index, store.study().winner))
    search.reviewLimits(winner->median());
  evaluator.release();
  if (index.fastestTrial() && index.rankedVerified().empty())
    throw EnvironmentError("there is no winner, since workers were lost in the full verification "
                           "of every candidate; is the job's limit on memory or time too low?");
}

} // namespace tiletune::inline tuner_loop
