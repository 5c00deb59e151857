// tune trials [NAME]

#include "core/Text.h"
#include "results/StudyText.h"
#include "tuner/cli/output/QueryOutput.h"
#include "tuner/cli/output/TrialText.h"

#include <fmt/core.h>

namespace tiletune::inline tuner_cli {

int TrialsCommand::run(const SharedOptions &shared) const {
  Query query(shared, *this);
  RowId study = 0;
  const std::size_t count = printTrials(
      shared, *this,
      [&](const TrialVisitor &visit) { query.results.forEachTrial(query.filter, visit, top); },
      [&](const TrialReport &report) {
        if (std::exchange(study, report.study.id) != report.study.id)
          fmt::print("{}, version {}\n", headingOf(report.study),
                     printable(report.study.spaceDigest.substr(0, 8)));
        fmt::print("{}", describeBriefly(report.trial));
      });
  return count > 0 ? Success : query.reportNoMatch("trial");
}

} // namespace tiletune::inline tuner_cli
