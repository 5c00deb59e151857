// tune best [NAME]

#include "core/Error.h"
#include "core/Text.h"
#include "results/TrialJson.h"
#include "tuner/Lookup.h"
#include "tuner/cli/output/QueryOutput.h"
#include "tuner/cli/output/SummaryText.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace tiletune {
namespace {

std::string describeConfig(const Bindings &config) {
  return config.empty() ? "no parameters" : printable(describe(config));
}

void printTrial(const TrialReport &report) {
  fmt::print("  {}\n  {}; trial {}, {}\n", describeConfig(report.trial.config),
             describeSpeed(report.trial, report.study), report.trial.id, printable(report.date));
}

/// An inexact answer has not been run, so it has no time and no status.
Json toJson(const Answer &answer) {
  TrialReport report = answer.source;
  if (!answer.exact) {
    report.study.problem = answer.problem;
    report.trial = {.id = report.trial.id, .config = answer.config};
  }
  Json json = toJson(report);
  json["exact"] = answer.exact;
  json["adjusted"] = answer.adjusted;
  json["tuned_problem"] = toJson(answer.source.study.problem);
  if (!answer.exact)
    json["status"] = "inexact";
  return json;
}

void print(const Answer &answer) {
  Study study = answer.source.study;
  study.problem = answer.problem;
  fmt::print("{}\n", headingOf(study));
  if (answer.exact)
    printTrial(answer.source);
  else
    fmt::print("  {}\n  inexact: valid for this problem, but not run on it; {} trial {} of {}\n",
               describeConfig(answer.config), answer.adjusted ? "adapted from" : "it is",
               answer.source.trial.id, printable(describe(answer.source.study.problem)));
}

int printNearest(const Options &options) {
  const Filter filter = filterOf(options);
  if (filter.space.empty() || filter.values.empty())
    throw InputError("--nearest needs a space's name, and a problem given with --set");
  const std::vector<Answer> answers = lookUpAll(
      options.database, {filter.space, filter.values, filter.device, filter.target, filter.cache,
                         filter.threads, /*nearest=*/true, options.spaceFile});
  if (const auto stale = std::ranges::find_if(
          answers, [](const Answer &answer) { return answer.source.study.stale; });
      stale != answers.end())
    warnOfStale(stale->source.study);
  if (options.json || options.csv)
    printRows(options, [&](const auto &add) {
      for (const Answer &answer : answers)
        add(toJson(answer));
    });
  else
    std::ranges::for_each(answers, print);
  if (!answers.empty())
    return Success;
  Database database(options.database, Database::Mode::Read);
  return reportNoMatch(options, database, "winner of any size");
}

} // namespace

int runBest(const Options &options) {
  if (options.nearest)
    return printNearest(options);
  const auto query = [&](Database &database, const Filter &filter, const TrialVisitor &visit) {
    if (options.top > 0)
      forEachLeader(database, filter, options.top, visit);
    else
      forEachWinner(database, filter, visit);
  };
  RowId study = 0;
  return printMatches(
      options, markingStale(options, query, /*warn=*/true),
      options.imported
          ? "winner; see `tune trials`"
          : "winner for the version last tuned; see `tune trials`, or try --nearest or --imported",
      [&](const TrialReport &report) {
        if (std::exchange(study, report.study.id) != report.study.id)
          fmt::print("{}\n", headingOf(report.study));
        printTrial(report);
      });
}

} // namespace tiletune
