// tune trials [NAME]

#include "core/Text.h"
#include "tuner/cli/output/QueryOutput.h"
#include "tuner/cli/output/SummaryText.h"
#include "tuner/cli/output/TrialText.h"

#include <fmt/core.h>

namespace tiletune {

int runTrials(const Options &options) {
  RowId study = 0;
  const auto query = [&](Database &database, const Filter &filter, const TrialVisitor &visit) {
    if (options.top > 0)
      forEachFastest(database, filter, options.top, visit);
    else
      forEachTrial(database, filter, visit);
  };
  return printMatches(options, markingStale(options, query, /*warn=*/false), "trial",
                      [&](const TrialReport &report) {
                        if (std::exchange(study, report.study.id) != report.study.id)
                          fmt::print("{}, version {}\n", headingOf(report.study),
                                     printable(report.study.spaceDigest.substr(0, 8)));
                        fmt::print("{}", describeBriefly(report.trial));
                      });
}

} // namespace tiletune
