// tune merge DB...

#include "core/Error.h"
#include "core/Interrupt.h"
#include "core/Text.h"
#include "results/merge/Merge.h"
#include "tuner/cli/Options.h"
#include "tuner/cli/output/Console.h"
#include "tuner/cli/output/JsonOutput.h"

#include <fmt/format.h>

#include <csignal>

namespace tiletune {

int runMerge(const Options &options) {
  catchInterrupts();
  std::signal(SIGXFSZ, SIG_IGN);
  const MergeResult result =
      mergeDatabases(options.database, {options.files.begin(), options.files.end()});
  Json sources = Json::array();
  for (std::size_t i = 0; i < result.sources.size(); ++i) {
    const auto &[added, updated, known] = result.sources[i];
    sources.push_back(
        {{"file", options.files[i]}, {"added", added}, {"updated", updated}, {"known", known}});
    if (!options.json)
      fmt::print("{}: {} trials = {} added + {} updated + {} known\n", printable(options.files[i]),
                 added + updated + known, added, updated, known);
  }
  if (options.json)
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

} // namespace tiletune
