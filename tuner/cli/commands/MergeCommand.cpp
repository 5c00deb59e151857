// tune merge DB...

#include "core/Error.h"
#include "core/Interrupt.h"
#include "core/Text.h"
#include "results/merge/Merge.h"
#include "tuner/cli/Commands.h"
#include "tuner/cli/output/Console.h"
#include "tuner/cli/output/JsonOutput.h"

#include <fmt/format.h>

namespace tiletune::inline tuner_cli {

int MergeCommand::run(const SharedOptions &shared) const {
  catchInterrupts();
  const MergeResult result =
      mergeDatabases(shared.tuner.database, {databases.begin(), databases.end()});
  Json sources = Json::array();
  for (std::size_t i = 0; i < result.sources.size(); ++i) {
    const auto &[added, updated, known] = result.sources[i];
    sources.push_back(
        {{"file", databases[i]}, {"added", added}, {"updated", updated}, {"known", known}});
    if (!shared.json)
      fmt::print("{}: {} trials = {} added + {} updated + {} known\n", printable(databases[i]),
                 added + updated + known, added, updated, known);
  }
  if (shared.json)
    printJson(sources);
  std::fflush(stdout);
  Console console;
  for (const std::string &warning : result.warnings)
    console.warn(warning);
  for (const std::string &space : result.awaitingFinals)
    console.say(fmt::format("the best trials of '{}' were timed apart; tuning it again, with "
                            "--budget 1, retimes them side by side",
                            space));
  return Success;
}

} // namespace tiletune::inline tuner_cli
