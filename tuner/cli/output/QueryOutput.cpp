#include "tuner/cli/output/QueryOutput.h"

#include "core/Error.h"
#include "core/Text.h"
#include "results/TrialCsv.h"
#include "results/TrialJson.h"
#include "tuner/cli/output/JsonOutput.h"
#include "tuner/run/Staleness.h"
#include "tuner/space/Problem.h"

#include <fmt/format.h>

#include <set>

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
  std::string space = options.space;
  if (space.empty() && !options.spaceFile.empty())
    space = readSpaceFile(findSpaceFile(options.spaceFile),
                          options.target == "cuda" ? Target::Cuda : Target::Cpu)
                .name;
  return {.space = space,
          .target = options.target == "auto" ? "" : options.target,
          .cache = options.cache,
          .threads = options.threads,
          .status = options.status,
          .values = parseSettings(options.settings),
          .imported = options.imported,
          .device = options.device};
}

Query markingStale(const Options &options, Query query, bool warn) {
  return [&options, query = std::move(query), warn, warned = std::set<std::string>()](
             Database &database, const Filter &filter, const TrialVisitor &visit) mutable {
    Staleness versions(database, options.spaceFile);
    query(database, filter, [&](TrialReport report) {
      report.study.stale = versions.isStale(report.study);
      if (warn && report.study.stale && warned.insert(report.study.space).second)
        warnOfStale(report.study);
      visit(report);
    });
  };
}

void warnOfStale(const Study &study) {
  fmt::print(stderr,
             "warning: the space '{}' has been edited since it was tuned, so its results are "
             "stale; tune it again\n",
             printable(study.space));
}

int reportNoMatch(const Options &options, Database &database, const char *wanted) {
  fmt::print(stderr, "tune: {}\n", printable(explainNoMatch(options, database, wanted)));
  return AnswerIsNo;
}

std::size_t printRows(const Options &options, const Rows &rows) {
  if (options.csv)
    return writeCsv(rows, [](const std::string &text) { fmt::print("{}", text); });
  JsonArrayPrinter array;
  std::size_t count = 0;
  rows([&](const Json &row) {
    array.add(row);
    ++count;
  });
  array.close();
  return count;
}

int printMatches(const Options &options, const Query &query, const char *wanted,
                 const TrialVisitor &printText) {
  const Filter filter = filterOf(options);
  Database database(options.database, Database::Mode::Read);
  std::size_t count = 0;
  if (options.json || options.csv)
    count = printRows(options, [&](const auto &add) {
      query(database, filter, [&](const TrialReport &report) { add(toJson(report)); });
    });
  else
    query(database, filter, [&](const TrialReport &report) {
      printText(report);
      ++count;
    });
  return count > 0 ? Success : reportNoMatch(options, database, wanted);
}

} // namespace tiletune
