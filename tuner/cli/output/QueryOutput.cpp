#include "tuner/cli/output/QueryOutput.h"

#include "core/Text.h"
#include "results/TrialJson.h"
#include "tuner/cli/output/JsonOutput.h"

#include <fmt/format.h>

namespace tiletune::inline tuner_cli {

Filter filterOf(const SharedOptions &shared, const QueryOptions &options) {
  return {.space = options.space,
          .target = std::string(shared.tuner.target ? nameOf(*shared.tuner.target) : ""),
          .cache = std::string(shared.cache ? nameOf(*shared.cache) : ""),
          .threads = shared.tuner.threads,
          .status = options.status,
          .values = shared.tuning.set,
          .imported = options.imported,
          .device = options.device};
}

Query::Query(const SharedOptions &shared, const QueryOptions &options)
    : filter(filterOf(shared, options)),
      results(shared.tuner.database, {.spaceFile = options.spaceFile,
                                      .timeout = shared.tuner.timeout,
                                      .onEvent = console.handler()}),
      database(shared.database()) {}

std::string Query::explainNoMatch(const char *wanted) {
  const std::vector<std::string> spaces = results.spaces();
  if (spaces.empty())
    return fmt::format("{} {}; start with `tune --space copy3d.json`, or name another with --db",
                       database,
                       std::filesystem::exists(database) ? "has no trials" : "does not exist");
  if (!filter.space.empty() && std::ranges::find(spaces, filter.space) == spaces.end())
    return fmt::format("{} has no space '{}'{}", database, filter.space,
                       suggestion(std::filesystem::path(filter.space).stem().string(), spaces));
  return fmt::format("{} has no matching {}", database, wanted);
}

int Query::reportNoMatch(const char *wanted) {
  console.say("tune: " + printable(explainNoMatch(wanted)));
  return AnswerIsNo;
}

std::size_t printRows(const JsonRows &rows, bool csv) {
  if (csv)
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

std::size_t printTrials(const SharedOptions &shared, const ListOptions &options,
                        const std::function<void(const TrialVisitor &)> &forEach,
                        const TrialVisitor &printText) {
  const auto rows = [&](const std::function<void(const Json &)> &add) {
    forEach([&](const TrialReport &report) { add(toJson(report)); });
  };
  if (shared.json || options.csv)
    return printRows(rows, options.csv);
  std::size_t count = 0;
  forEach([&](const TrialReport &report) {
    printText(report);
    ++count;
  });
  return count;
}

} // namespace tiletune::inline tuner_cli
