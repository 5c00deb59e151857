// tune --space F, and tune check --space F

#include "tuner/Tuner.h"
#include "tuner/cli/Commands.h"
#include "tuner/cli/output/Console.h"
#include "tuner/cli/output/JsonOutput.h"
#include "tuner/cli/output/SummaryJson.h"
#include "tuner/cli/output/SummaryText.h"

#include <algorithm>

namespace tiletune::inline tuner_cli {
namespace {

int exitStatusOf(const RunReport &report) {
  if (report.interrupted)
    return WasInterrupted;
  const auto nothingPassed = [](const Summary &summary) {
    return summary.passed == 0 && summary.inShard > 0;
  };
  return std::ranges::any_of(report.summaries, nothingPassed) ? AnswerIsNo : Success;
}

} // namespace

int TuneCommand::run(const SharedOptions &shared) const {
  catchInterrupts();
  Console console;
  const auto print = [&](const std::string &text) {
    console.clear();
    std::fputs(text.c_str(), shared.json ? stderr : stdout);
    std::fflush(stdout);
  };
  TuneOptions options = shared.tuning;
  if (options.allBlocks)
    options.budget = std::chrono::minutes(10);
  options.budget = shared.budget.value_or(options.budget);
  options.onEvent = [&](const Event &event) {
    if (const auto *problem = std::get_if<ProblemEvent>(&event))
      print(describe(problem->summary));
    else if (const auto *group = std::get_if<RunnersEvent>(&event))
      print(describe(group->runners));
    else
      console.handle(event);
  };
  const SearchSpace space = SearchSpace::load(spaceFile);
  const Tuner tuner(shared.tuner);
  const RunReport report = check ? tuner.check(space, options, *check) : tuner.tune(space, options);
  if (report.interrupted && report.summaries.empty())
    throw Interrupted();
  if (shared.json)
    printJson(toJson(report));
  return exitStatusOf(report);
}

} // namespace tiletune::inline tuner_cli
