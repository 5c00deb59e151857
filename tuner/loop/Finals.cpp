#include "tuner/loop/Finals.h"

#include "core/Error.h"
#include "results/Verification.h"

#include <fmt/format.h>

#include <algorithm>

namespace tiletune::inline tuner_loop {
namespace {

/// What the semifinal has found.
struct Seeding {
  std::vector<Trial> qualified; ///< Fastest first.
  std::set<RowId> beaten;
  Seconds spent{};
};

/// A screening can be off by several percent, and a trial that is not among the first few by its
/// screening may still be the best. All such trials are timed side by side. That takes no full
/// verification, and its times are not stored.
Seeding holdSemifinal(const FinalsPlan &plan, const TrialIndex &index,
                      const FullVerification &verification, StudyStore &store,
                      Evaluator &evaluator) {
  constexpr double screeningError = 1.1;
  std::vector<Trial> field;
  for (const Trial *trial : index.ranked())
    if (field.size() < plan.semifinalPlaces && verification.isEligible(*trial) &&
        (field.empty() ||
         trial->time.value_or(Estimate()).low < screeningError * field[0].median()))
      field.push_back(*trial);
  if (field.size() <= plan.places)
    return {};
  Retime request{.allowance = plan.allowance / 3, .seed = plan.seed};
  for (const Trial &trial : field)
    request.kernels.push_back(store.kernel(trial.kernel));
  const std::variant<Retimed, FailedKernel> result = evaluator.retime(request);
  Seeding seeding{.spent = request.allowance};
  // The finals settle a failure, if that trial gets there.
  const auto *retimed = std::get_if<Retimed>(&result);
  if (!retimed)
    return seeding;
  for (std::size_t i = 0; i < field.size(); ++i)
    field[i].time = estimate(retimed->kernels.at(i).samples);
  std::ranges::sort(field, {},
                    [](const Trial &trial) { return std::pair(trial.median(), trial.id); });
  for (const Trial &trial : field) {
    // One that ties with the fastest goes on too, unless that takes a verification.
    if (seeding.qualified.size() < plan.places ||
        (!field[0].clearlyBeats(trial) && !awaitsVerification(trial) &&
         seeding.qualified.size() < 2 * plan.places))
      seeding.qualified.push_back(trial);
    else
      seeding.beaten.insert(trial.id);
  }
  return seeding;
}

/// `seen` holds those that have had their chance in an earlier round.
std::vector<Trial> chooseFinalists(const FinalsPlan &plan, const TrialIndex &index,
                                   const FullVerification &verification, StudyStore &store,
                                   const Seeding &seeding, const std::set<RowId> &seen) {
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
  for (const Trial &trial : seeding.qualified)
    if (const Trial *current = index.findById(trial.id); current && seen.empty())
      admit(*current);
  // The budget has no room for many more verifications after the first round.
  constexpr std::size_t laterPlacesForScreened = 2;
  for (const Trial *trial : ranked) {
    const bool isCostly = !seen.empty() && awaitsVerification(*trial);
    if (finalists.size() < (isCostly ? laterPlacesForScreened : plan.places) &&
        !seen.contains(trial->id) && (finalists.empty() || !seeding.beaten.contains(trial->id)) &&
        trial->median() < 1.5 * ranked[0]->median())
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
  const auto usual = std::ranges::find(finalists, plan.defaultTrial, &Trial::id);
  if (const auto holder = std::ranges::find(finalists, plan.incumbent, &Trial::id);
      holder != finalists.end() && !winner->clearlyBeats(*holder) &&
      (usual == finalists.end() || holder->median() <= usual->median()))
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
  const Seeding seeding = holdSemifinal(plan, index, verification, store, evaluator);
  constexpr int mostRounds = 3;
  std::set<RowId> seen;
  std::set<RowId> stalled;
  std::set<RowId> crashed;
  for (int round = 1; round <= mostRounds;) {
    const std::vector<Trial> finalists =
        chooseFinalists(plan, index, verification, store, seeding, seen);
    if (finalists.empty())
      return;
    if (const auto screened = std::ranges::find_if(finalists, awaitsVerification);
        screened != finalists.end()) {
      verification.verify(*screened);
      continue;
    }
    Retime request{{},
                   store.study().bytes,
                   round == 1 ? plan.allowance - seeding.spent : plan.allowance / 4,
                   plan.seed};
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
          return !seen.contains(trial->id) && !seeding.beaten.contains(trial->id) &&
                 trial->clearlyBeats(*best);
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
