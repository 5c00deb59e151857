// tune best [NAME]

#include "core/Text.h"
#include "tuner/cli/Query.h"
#include "tuner/cli/SummaryText.h"

#include <fmt/core.h>

namespace tiletune {

int runBest(const Options &options) {
  return printMatches(
      options, forEachWinner,
      options.imported ? "winner; see `tune trials`"
                       : "winner for the version last tuned; see `tune trials`, or try --imported",
      [](const TrialReport &report) {
        fmt::print("{}\n  {}\n  {}; trial {}, {}\n", headingOf(report.study),
                   report.trial.config.empty() ? "no parameters"
                                               : printable(describe(report.trial.config)),
                   describeSpeed(report.trial, report.study), report.trial.id,
                   printable(report.date));
      });
}

} // namespace tiletune
