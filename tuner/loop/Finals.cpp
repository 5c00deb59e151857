#include "tuner/loop/Finals.h"

#include "core/Error.h"
#include "results/Verification.h"

#include <fmt/format.h>

#include <algorithm>

namespace tiletune::inline tuner_loop {
namespace {

/// `seen` holds those that have had their chance in an earlier round.
std::vector<Trial> chooseFinalists(const FinalsPlan &plan, const TrialIndex &index,
                                   const FullVerification &verification, StudyStore &store,
                                   const std::set<RowId> &seen) {
  std::vector<Trial> finalists;
  const auto admit = [&](const Trial &trial) {
    if (trial.time && verification.isEligible(trial) &&
        std::ranges::find(finalists, trial.id, &Trial::id) == finalists.end())
      finalists.push_back(trial);
  };
  std::vector<const Trial *> ranked = index.ranked();
  std::erase_if(ranked, [&](const Trial *trial) { return !verification.isEligible(*trial); });
  if (ranked.empty())
    return {};
  // The budget has no room for many more verifications after the first round.
  constexpr std::size_t laterPlacesForScreened = 2;
  for (const Trial *trial : ranked) {
    const bool isCostly = !seen.empty() && awaitsVerification(*trial);
    if (finalists.size() < (isCostly ? laterPlacesForScreened : plan.places) &&
        !seen.contains(trial->id) && trial->median() < 1.5 * ranked[0]->median())
      admit(*trial);
  }
  const RowId winner = store.study().winner;
  const Trial *best = findBest(index, winner);
  for (const RowId id : {plan.defaultTrial, plan.incumbent, winner, best ? best->id : 0})
    if (id != 0)
      admit(store.trial(id));
  return finalists;
}

void recordResult(const FinalsPlan &plan, std::vector<Trial> finalists, const Retimed &retimed,
                  double copyBytes, TrialIndex &index, StudyStore &store) {
  std::vector<std::pair<RowId, Measurement>> samples;
  for (Trial &trial : finalists) {
    samples.emplace_back(trial.id, retimed.kernels.at(samples.size()));
    trial.time = estimate(samples.back().second.samples);
  }
  auto winner = std::ranges::min_element(finalists, {}, &Trial::median);
  if (const auto holder = std::ranges::find(finalists, plan.incumbent, &Trial::id);
      holder != finalists.end() && !winner->clearlyBeats(*holder))
    winner = holder;
  const double copyRate = retimed.copy.samples.empty()
                              ? 0
                              : copyBytes / Seconds(estimate(retimed.copy.samples).median).count();
  store.recordFinals(samples, winner->id, copyRate);
  for (const Trial &trial : finalists)
    index.put(store.trial(trial.id));
}

/// A kernel that has finished in time before is not blamed for a missed deadline.
void excuseStall(const Trial &trial, const Failure &timeout, std::set<RowId> &stalled) {
  if (!stalled.insert(trial.id).second)
    throw EnvironmentError(fmt::format(
        "trial {} has passed before, but timed out twice while it was retimed: {}; its result is "
        "kept. Raise --timeout, or run the stored trials again with --retry ok",
        trial.id, timeout.reason));
}

} // namespace

void holdFinals(const FinalsPlan &plan, Search &search, FullVerification &verification,
                StudyStore &store, Evaluator &evaluator) {
  TrialIndex &index = search.trials();
  const std::vector<const Trial *> ranked = index.ranked();
  for (const Trial *trial : std::span(ranked).first(std::min<std::size_t>(ranked.size(), 2)))
    evaluator.noteKnownGood(store.kernel(trial->kernel));
  constexpr int mostRounds = 3;
  std::set<RowId> seen;
  std::set<RowId> stalled;
  std::set<RowId> crashed;
  for (int round = 1; round <= mostRounds;) {
    const std::vector<Trial> finalists = chooseFinalists(plan, index, verification, store, seen);
    if (finalists.empty())
      return;
    if (const auto screened = std::ranges::find_if(finalists, awaitsVerification);
        screened != finalists.end()) {
      verification.verify(*screened);
      continue;
    }
    Retime request{{}, store.study().bytes, plan.allowance / (round == 1 ? 1 : 4), plan.seed};
    for (const Trial &trial : finalists)
      request.kernels.push_back(store.kernel(trial.kernel));
    const std::variant<Retimed, FailedKernel> result = evaluator.retime(request);
    if (const auto *failed = std::get_if<FailedKernel>(&result)) {
      const Trial &trial = finalists.at(failed->index);
      if (failed->failure.status == Status::TimedOut)
        excuseStall(trial, failed->failure, stalled);
      else if (!failed->isReproduced && crashed.insert(trial.id).second)
        store.setNote(trial.id, failed->failure.reason);
      else
        search.demote(trial, failed->failure);
      continue;
    }
    recordResult(plan, finalists, std::get<Retimed>(result), request.copyBytes, index, store);
    for (const Trial &trial : finalists)
      seen.insert(trial.id);
    const Trial *best = findBest(index, store.study().winner);
    if (!best || std::ranges::none_of(index.ranked(), [&](const Trial *trial) {
          return !seen.contains(trial->id) && trial->clearlyBeats(*best);
        }))
      return;
    ++round;
  }
}

const Trial *findBest(const TrialIndex &index, RowId winner) {
  if (const Trial *trial = index.findById(winner);
      trial && trial->time && !awaitsVerification(*trial))
    return trial;
  const std::vector<const Trial *> ranked = index.rankedVerified();
  return ranked.empty() ? nullptr : *std::ranges::max_element(ranked, {}, &Trial::finals);
}

std::vector<Trial> findTies(const TrialIndex &index, const Trial &best) {
  std::vector<Trial> ties;
  for (const Trial *trial : index.rankedVerified())
    if (trial->id != best.id && trial->finals == best.finals && !best.clearlyBeats(*trial) &&
        !trial->clearlyBeats(best))
      ties.push_back(*trial);
  return ties;
}

} // namespace tiletune::inline tuner_loop
