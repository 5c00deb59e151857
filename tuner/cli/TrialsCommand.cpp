// tune trials [NAME]

#include "core/Text.h"
#include "tuner/cli/Query.h"
#include "tuner/cli/SummaryText.h"
#include "tuner/cli/TrialText.h"

#include <fmt/core.h>

namespace tiletune {

int runTrials(const Options &options) {
  RowId study = 0;
  return printMatches(options, forEachTrial, "trial", [&](const TrialReport &report) {
    if (std::exchange(study, report.study.id) != report.study.id)
      fmt::print("{}, version {}\n", headingOf(report.study),
                 printable(report.study.spaceDigest.substr(0, 8)));
    fmt::print("{}", describeBriefly(report.trial));
  });
}

} // namespace tiletune
