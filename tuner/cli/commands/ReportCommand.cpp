// tune report [NAME] -o FILE.html

#include "core/Text.h"
#include "tuner/cli/output/JsonOutput.h"
#include "tuner/cli/output/OutputFile.h"
#include "tuner/cli/output/QueryOutput.h"

#include <fmt/format.h>

#include <algorithm>

namespace tiletune::inline tuner_cli {

int ReportCommand::run(const SharedOptions &shared) const {
  Query query(shared, {.space = space});
  const std::vector<std::string> spaces = query.results.spaces();
  if (!space.empty() && std::ranges::find(spaces, space) == spaces.end()) {
    if (shared.json)
      printJson(nullptr);
    return query.reportNoMatch("trial");
  }
  if (spaces.empty())
    query.console.warn(printable(query.explainNoMatch("trial")));

  const Dashboard report = query.results.dashboard(space);
  const std::string file = output.empty() ? ReportCommand().output : output;
  if (file == "-") {
    if (shared.json)
      printJson({{"text", report.html}});
    else
      fmt::print("{}", report.html);
    return Success;
  }
  writeOutput(file, report.html, shared.database());
  if (shared.json) {
    printJson({{"file", file},
               {"bytes", report.html.size()},
               {"studies", report.studies},
               {"stored_trials", report.storedTrials},
               {"shown_trials", report.shownTrials},
               {"left_out", report.leftOut}});
    return Success;
  }
  fmt::print("wrote {} ({}), with {} of {} trials\n", printable(file),
             formatBytes(static_cast<double>(report.html.size())), report.shownTrials,
             report.storedTrials);
  for (const std::string &note : report.leftOut)
    fmt::print("  left out: {}\n", note);
  return Success;
}

} // namespace tiletune::inline tuner_cli
