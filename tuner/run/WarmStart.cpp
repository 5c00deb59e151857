#include "tuner/run/WarmStart.h"

#include "results/ProblemAndConditions.h"
#include "results/Queries.h"
#include "results/StudyText.h"
#include "tuner/search/TransferModel.h"

#include <fmt/format.h>

#include <algorithm>

namespace tiletune::inline tuner_run {
namespace {

constexpr std::int64_t mostTrialsRead = 2000;

/// Another device counts for as much as a size that is four times as large.
double unlikeness(const Study &other, const Study &study) {
  double total = other.device == study.device ? 0 : 2;
  total += other.cache == study.cache && other.threads == study.threads ? 0 : 1;
  for (const auto &[name, value] : study.problem) {
    const Value *theirs = lookup(other.problem, name);
    total += theirs ? valueDistance(value, *theirs) : 2;
  }
  return total;
}

/// Of two such studies, the later one tells enough.
bool areVersions(const Study &a, const Study &b) {
  return !a.isImported() && !b.isImported() && ProblemAndConditions(a) == ProblemAndConditions(b);
}

} // namespace

WarmStart findWarmStart(Database &database, const Study &study, const Space &space) {
  std::vector<Study> others = timedStudies(database, study.space);
  std::erase_if(others, [&](const Study &other) {
    return other.id == study.id || (other.target != study.target && !other.isImported());
  });
  std::vector<std::pair<double, std::size_t>> ranking;
  ranking.reserve(others.size());
  for (const Study &other : others)
    ranking.emplace_back(unlikeness(other, study), ranking.size());
  std::ranges::sort(ranking);

  WarmStart warm;
  for (const auto &[distance, position] : ranking) {
    const Study &other = others[position];
    if (warm.runs.size() == mostPastRuns)
      break;
    if (std::ranges::any_of(warm.sources, [&](const WarmStartSource &source) {
          return areVersions(source.study, other);
        }))
      continue;
    PastRun run;
    for (const Trial &trial : sampleTrials(database, other.id, mostTrialsRead))
      run.push_back({trial.config, trial.time ? std::optional(trial.median()) : std::nullopt});
    run = usablePart(std::move(run), space);
    if (run.empty())
      continue;
    warm.sources.push_back({other, run.size()});
    warm.runs.push_back(std::move(run));
  }
  return warm;
}

std::string describe(const std::vector<WarmStartSource> &sources) {
  std::size_t trials = 0;
  for (const WarmStartSource &source : sources)
    trials += source.trials;
  return fmt::format("{} trials of {}{}", trials, headingOf(sources.at(0).study),
                     sources.size() == 1 ? "" : fmt::format(" and {} more", sources.size() - 1));
}

} // namespace tiletune::inline tuner_run
