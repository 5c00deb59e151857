#include "report/Findings.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace tiletune::inline report {
namespace {

/// A time within this factor of the fastest counts as converged.
constexpr double nearFastest = 1.02;
/// The page lists this many values of a parameter: those with the fastest trials.
constexpr std::size_t mostValues = 40;

Json countStatuses(const StudyScan &scan) {
  std::map<Status, std::size_t> counts;
  for (const ScannedTrial &trial : scan.trials)
    ++counts[trial.status];
  Json json = Json::object();
  for (const auto &[status, count] : counts)
    json[nameOf(status)] = count;
  return json;
}

/// The convergence curve: the fastest screening time so far, by the number of trials. Trials that
/// were only checked are not part of the search.
Json progressOf(const StudyScan &scan, double validConfigs) {
  std::vector<std::pair<std::size_t, double>> records;
  std::size_t tries = 0;
  for (const ScannedTrial &trial : scan.trials) {
    tries += trial.outcome == Status::Checked ? 0 : 1;
    if (trial.time && (records.empty() || trial.screeningTime.count() < records.back().second))
      records.emplace_back(tries, trial.screeningTime.count());
  }
  Json steps = Json::array();
  std::size_t convergedAt = 0;
  double drawn = INFINITY;
  for (const auto &[at, time] : records) {
    if (convergedAt == 0 && time <= nearFastest * records.back().second)
      convergedAt = at;
    // Smaller steps would not show, and there can be as many as trials.
    if (time < 0.995 * drawn || at == convergedAt || at == records.back().first) {
      steps.push_back(Json::array({at, rounded(time)}));
      drawn = time;
    }
  }
  return {{"tries", tries},
          {"exhausted", validConfigs > 0 && tries >= validConfigs},
          {"convergedAt", convergedAt},
          {"near", nearFastest},
          {"steps", steps}};
}

/// The trials that have one value of a parameter.
struct Level {
  std::size_t value = 0;
  std::size_t trials = 0;
  std::size_t failed = 0;
  std::size_t timed = 0;
  double sum = 0; ///< Of the times' logarithms.
  double squares = 0;
  double fastest = INFINITY;
  RowId fastestTrial = 0;
};

std::vector<Level> levelsOf(const StudyScan &scan, const ScannedParameter &parameter) {
  std::vector<Level> levels(parameter.values.size());
  for (std::size_t i = 0; i < scan.trials.size(); ++i) {
    const ScannedTrial &trial = scan.trials[i];
    Level &level = levels[parameter.choices[i]];
    level.value = parameter.choices[i];
    ++level.trials;
    level.failed += trial.failed() ? 1 : 0;
    if (!trial.time)
      continue;
    const double logarithm = std::log(trial.time->count());
    ++level.timed;
    level.sum += logarithm;
    level.squares += logarithm * logarithm;
    if (trial.time->count() < level.fastest) {
      level.fastest = trial.time->count();
      level.fastestTrial = trial.id;
    }
  }
  std::erase_if(levels, [](const Level &level) { return level.value == 0; });
  return levels;
}

/// The share of the variance of log time that lies between the levels, less what chance would put
/// there (epsilon squared). Null with under two timed levels, or under two trials to a level.
Json explainedShare(const std::vector<Level> &levels) {
  double count = 0;
  double groups = 0;
  double sum = 0;
  double squares = 0;
  double within = 0;
  for (const Level &level : levels) {
    if (level.timed == 0)
      continue;
    count += level.timed;
    ++groups;
    sum += level.sum;
    squares += level.squares;
    within += level.squares - (level.sum * level.sum / level.timed);
  }
  if (groups < 2 || count < 2 * groups)
    return {};
  const double variance = (squares - (sum * sum / count)) / (count - 1);
  const double share = variance < 1e-9 ? 0 : 1 - (within / (count - groups) / variance);
  return std::round(std::clamp(share, 0.0, 1.0) * 1e4) / 1e4;
}

Json effectOf(const StudyScan &scan, const ScannedParameter &parameter) {
  std::vector<Level> levels = levelsOf(scan, parameter);
  const Json share = explainedShare(levels);
  std::ranges::sort(levels, {},
                    [](const Level &level) { return std::pair(level.fastest, level.value); });
  levels.resize(std::min(levels.size(), mostValues));
  Json values = Json::array();
  for (const Level &level : levels)
    values.push_back(
        Json::array({parameter.values[level.value], level.trials, level.failed,
                     level.timed == 0 ? Json() : rounded(level.fastest), level.fastestTrial}));
  return {{"name", parameter.name},
          {"share", share},
          {"distinct", parameter.distinctValues()},
          {"values", values}};
}

/// The parameter values that every trial of a group has, where that has a chance of under 5%.
Json sharedValues(const StudyScan &scan, const FailureGroup &group) {
  Json shared = Json::array();
  for (const auto &[name, values, choices] : scan.parameters) {
    const std::uint32_t first = choices[group.trials[0]];
    const auto differs = [&, &choices = choices](std::size_t i) { return choices[i] != first; };
    if (first == 0 || std::ranges::any_of(group.trials, differs))
      continue;
    const double frequency =
        static_cast<double>(std::ranges::count(choices, first)) / choices.size();
    if (std::pow(frequency, group.trials.size() - 1) < 0.05)
      shared.push_back(Json::array({name, values[first]}));
  }
  return shared;
}

Json describeFailures(const StudyScan &scan) {
  Json groups = Json::array();
  for (const FailureGroup &group : scan.failures) {
    if (groups.size() == mostFailureGroups)
      break;
    const ScannedTrial &example = scan.trials[group.trials[0]];
    groups.push_back({{"count", group.trials.size()},
                      {"status", nameOf(example.status)},
                      {"stage", group.stage},
                      {"message", group.message},
                      {"example", example.id},
                      {"shared", sharedValues(scan, group)}});
  }
  return groups;
}

} // namespace

Json findingsOf(const StudyScan &scan, double validConfigs) {
  Json parameters = Json::array();
  for (const ScannedParameter &parameter : scan.parameters)
    parameters.push_back(effectOf(scan, parameter));
  return {{"count", scan.trials.size()},
          {"statuses", countStatuses(scan)},
          {"progress", progressOf(scan, validConfigs)},
          {"parameters", parameters},
          {"failures", describeFailures(scan)}};
}

} // namespace tiletune::inline report
