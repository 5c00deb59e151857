// tune best [NAME]

#include "core/Text.h"
#include "results/StudyText.h"
#include "results/TrialJson.h"
#include "results/Verification.h"
#include "tuner/cli/output/QueryOutput.h"
#include "tuner/cli/output/SummaryText.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace tiletune::inline tuner_cli {
namespace {

std::string describeConfig(const Bindings &config) {
  return config.empty() ? "no parameters" : printable(describe(config));
}

void printTrial(const TrialReport &report) {
  fmt::print("  {}\n  {}; trial {}, {}\n", describeConfig(report.trial.config),
             describeSpeed(report.trial, report.study), report.trial.id, printable(report.date));
  for (const std::string &caveat : caveatsOf(report.trial, report.study))
    fmt::print("  {}\n", printable(caveat));
}

/// An inexact answer has not been run, so it has no time and no status.
Json answerJson(const Answer &answer) {
  TrialReport report = answer.source;
  if (!answer.exact) {
    report.study.problem = answer.problem;
    report.trial = {.id = report.trial.id, .config = answer.config};
  }
  Json json = toJson(report);
  json["exact"] = answer.exact;
  json["adjusted"] = answer.adjusted;
  json["tuned_problem"] = toJson(answer.source.study.problem);
  if (!answer.exact) {
    json["status"] = "inexact";
    json["verification"] = nullptr;
  }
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

int printNearest(Query &query, bool json, bool csv) {
  const std::vector<Answer> answers = query.results.nearest(query.filter);
  const auto rows = [&](const std::function<void(const Json &)> &add) {
    for (const Answer &answer : answers)
      add(answerJson(answer));
  };
  if (json || csv)
    printRows(rows, csv);
  else
    std::ranges::for_each(answers, print);
  return answers.empty() ? query.reportNoMatch("winner of any size") : Success;
}

} // namespace

int BestCommand::run(const SharedOptions &shared) const {
  Query query(shared, *this);
  if (nearest)
    return printNearest(query, shared.json, csv);
  const std::vector<TrialReport> found = query.results.best(query.filter, top);
  RowId study = 0;
  printTrials(
      shared, *this, [&](const TrialVisitor &visit) { std::ranges::for_each(found, visit); },
      [&](const TrialReport &report) {
        if (std::exchange(study, report.study.id) != report.study.id)
          fmt::print("{}\n", headingOf(report.study));
        printTrial(report);
      });
  if (!found.empty())
    return Success;
  return query.reportNoMatch(
      imported
          ? "winner; see `tune trials`"
          : "winner for the version last tuned; see `tune trials`, or try --nearest or --imported");
}

} // namespace tiletune::inline tuner_cli
