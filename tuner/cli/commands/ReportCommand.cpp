// tune report [NAME] -o FILE.html

#include "core/Error.h"
#include "core/Text.h"
#include "report/Report.h"
#include "tuner/cli/output/JsonOutput.h"
#include "tuner/cli/output/OutputFile.h"
#include "tuner/cli/output/QueryOutput.h"
#include "tuner/run/Staleness.h"

#include <fmt/format.h>

#include <algorithm>

namespace tiletune {

int runReport(const Options &options) {
  Options named = options;
  if (named.output.empty())
    named.output = "report.html";
  Database database(options.database, Database::Mode::Read);
  const std::vector<std::string> spaces = spaceNames(database);
  if (!options.space.empty() && std::ranges::find(spaces, options.space) == spaces.end()) {
    if (options.json)
      printJson(nullptr);
    return reportNoMatch(options, database, "trial");
  }
  if (spaces.empty())
    fmt::print(stderr, "warning: {}\n", printable(explainNoMatch(options, database, "trial")));

  Staleness versions(database, "");
  // A page gets passed around, so it does not name the database's folder.
  const Report report =
      makeReport(database, {options.space, std::filesystem::path(options.database).filename(),
                            [&](const Study &study) { return versions.isStale(study); }});
  if (named.output == "-") {
    if (options.json)
      printJson({{"text", report.html}});
    else
      fmt::print("{}", report.html);
    return Success;
  }
  writeOutput(named, report.html);
  if (options.json) {
    printJson({{"file", named.output},
               {"bytes", report.html.size()},
               {"studies", report.studies},
               {"stored_trials", report.storedTrials},
               {"shown_trials", report.shownTrials},
               {"left_out", report.leftOut}});
    return Success;
  }
  fmt::print("wrote {} ({}), with {} of {} trials\n", printable(named.output),
             formatBytes(static_cast<double>(report.html.size())), report.shownTrials,
             report.storedTrials);
  for (const std::string &note : report.leftOut)
    fmt::print("  left out: {}\n", note);
  return Success;
}

} // namespace tiletune
