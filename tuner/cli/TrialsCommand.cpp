// tune trials [NAME]

#include "core/Text.h"
#include "tuner/cli/Query.h"
#include "tuner/cli/SummaryText.h"

#include <fmt/core.h>

namespace tiletune {
namespace {

std::string resultOf(const Trial &trial) {
  if (trial.time)
    return formatTime(trial.median());
  return trial.duplicateOf == 0 ? "" : fmt::format("of {}", trial.duplicateOf);
}

} // namespace

int runTrials(const Options &options) {
  RowId study = 0;
  return printMatches(options, forEachTrial, "trial", [&](const TrialReport &report) {
    if (std::exchange(study, report.study.id) != report.study.id)
      fmt::print("{}, version {}\n", headingOf(report.study),
                 printable(report.study.spaceDigest.substr(0, 8)));
    const Trial &trial = report.trial;
    fmt::print("{:>7}  {:<13} {:>9}  {}{}\n", trial.id, nameOf(trial.status), resultOf(trial),
               printable(describe(trial.config)), trial.finals == 0 ? "" : "  (retimed)");
    for (const std::string &detail : {trial.reason, trial.note})
      if (!detail.empty())
        fmt::print("{:9}{}\n", "", printable(detail));
  });
}

} // namespace tiletune
