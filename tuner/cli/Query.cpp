#include "tuner/cli/Query.h"

#include "core/Error.h"
#include "core/Text.h"
#include "results/TrialJson.h"
#include "tuner/cli/JsonOutput.h"
#include "tuner/space/Problem.h"

#include <fmt/format.h>

namespace tiletune {

std::string explainNoMatch(const Options &options, Database &database, const char *wanted) {
  const std::vector<std::string> spaces = spaceNames(database);
  if (spaces.empty())
    return fmt::format(
        "{} {}; start with `tune --space copy3d.json`, or name another with --db", options.database,
        std::filesystem::exists(options.database) ? "has no trials" : "does not exist");
  if (!options.space.empty() && std::ranges::find(spaces, options.space) == spaces.end())
    return fmt::format("{} has no space '{}'{}", options.database, options.space,
                       suggestion(std::filesystem::path(options.space).stem().string(), spaces));
  return fmt::format("{} has no matching {}", options.database, wanted);
}

Filter filterOf(const Options &options) {
  return {.space = options.space,
          .target = options.target == "auto" ? "" : options.target,
          .cache = options.cache,
          .threads = options.threads,
          .status = options.status,
          .values = parseSettings(options.settings),
          .imported = options.imported};
}

int printMatches(const Options &options, Query query, const char *wanted,
                 const TrialVisitor &printText) {
  const Filter filter = filterOf(options);
  Database database(options.database, Database::Mode::Read);
  JsonArrayPrinter array;
  bool found = false;
  query(database, filter, [&](const TrialReport &report) {
    found = true;
    if (options.json)
      array.add(toJson(report));
    else
      printText(report);
  });
  if (options.json)
    array.close();
  if (!found)
    fmt::print(stderr, "tune: {}\n", printable(explainNoMatch(options, database, wanted)));
  return found ? Success : AnswerIsNo;
}

} // namespace tiletune
