#include "tuner/Lookup.h"

#include "core/Error.h"
#include "results/ProblemAndConditions.h"
#include "results/Queries.h"
#include "tuner/run/Staleness.h"
#include "tuner/space/Problem.h"
#include "tuner/space/ValidSet.h"

#include <fmt/format.h>

#include <algorithm>

namespace tiletune::inline tuner {
namespace {

/// Sizes count by their ratio. Another type or op is a last resort.
double distanceTo(const Bindings &problem, const Bindings &wanted) {
  double distance = 0;
  for (const auto &[name, value] : problem)
    if (const Value *other = lookup(wanted, name))
      distance += valueDistance(value, *other) * (value.isNumber() ? 1 : 1000);
  return distance;
}

/// The winner if it is valid for the new problem, else a close runner-up that is, else the valid
/// configuration that is most like the winner.
Answer adapt(Database &database, const SpaceFile &file, const TrialReport &winner,
             const Bindings &wanted) {
  Answer answer{selectProblems(file, wanted).front(), {}, /*exact=*/false, false, winner};
  for (auto &[name, value] : answer.problem) {
    const Value *tuned = lookup(winner.study.problem, name);
    if (tuned && !lookup(wanted, name))
      value = *tuned;
    if (tuned && tuned->isInteger() &&
        (!value.isInteger() || (value.integer() < 0 && tuned->integer() >= 0)))
      throw InputError(
          fmt::format("{}={} is no size like the tuned {}", name, value.text(), tuned->text()));
  }
  const Problem problem = instantiateWithoutData(file, answer.problem, wanted);
  const bool isTuned = canonicalKey(answer.problem) == canonicalKey(winner.study.problem);
  bool found = false;
  forEachLeader(database, {.studyKey = winner.study.key}, 100, [&](const TrialReport &report) {
    if (found || (!isTuned && report.trial.median() > 1.1 * winner.trial.median()) ||
        !problem.space.find(report.trial.config))
      return;
    answer.source.trial = report.trial;
    found = true;
  });
  answer.adjusted = !found;
  answer.exact = found && isTuned;
  answer.config =
      found ? answer.source.trial.config
            : problem.space.bindings(ValidSet(problem.space).nearest(winner.trial.config));
  return answer;
}

} // namespace

std::vector<Answer> lookUpAll(const std::filesystem::path &path, const LookupQuery &query) {
  Database database(path, Database::Mode::Read);
  Staleness versions(database, query.spaceFile);
  std::map<ProblemAndConditions, std::vector<TrialReport>> groups;
  forEachWinner(database,
                {.space = query.space,
                 .target = query.target,
                 .cache = query.cache,
                 .threads = query.threads,
                 .device = query.device},
                [&](TrialReport report) {
                  Study &study = report.study;
                  study.stale = versions.isStale(study);
                  groups[ProblemAndConditions(study).withoutProblem()].push_back(report);
                });
  std::vector<Answer> answers;
  for (const auto &[conditions, winners] : groups) {
    const std::size_t before = answers.size();
    for (const TrialReport &winner : winners)
      if (hasValues(winner, query.values))
        answers.push_back({winner.study.problem, winner.trial.config, true, false, winner});
    if (!query.nearest || answers.size() > before)
      continue;
    const TrialReport &closest =
        *std::ranges::min_element(winners, {}, [&](const TrialReport &winner) {
          return distanceTo(winner.study.problem, query.values);
        });
    answers.push_back(adapt(database, versions.fileOf(closest.study), closest, query.values));
  }
  return answers;
}

std::optional<Answer> lookUp(const std::filesystem::path &database, const LookupQuery &query) {
  std::vector<Answer> answers = lookUpAll(database, query);
  std::erase_if(answers, [](const Answer &answer) { return answer.source.study.stale; });
  if (answers.size() > 1)
    throw InputError(
        fmt::format("{} results of '{}' match; give the whole problem, and the device, "
                    "threads and cache mode",
                    answers.size(), query.space));
  return answers.empty() ? std::nullopt : std::optional(answers.front());
}

} // namespace tiletune::inline tuner
