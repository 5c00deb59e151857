#pragma once

// What the commands that read a database share.

#include "results/TrialCsv.h"
#include "tuner/Tuner.h"
#include "tuner/cli/Commands.h"
#include "tuner/cli/output/Console.h"

namespace tiletune::inline tuner_cli {

Filter filterOf(const SharedOptions &shared, const QueryOptions &options = {});

/// The database of the command line, with its warnings on stderr.
class Query {
public:
  Query(const SharedOptions &shared, const QueryOptions &options);

  /// Why there is no `wanted`.
  std::string explainNoMatch(const char *wanted);
  /// Says that on stderr, and returns the exit status.
  int reportNoMatch(const char *wanted);

  Console console;
  const Filter filter;
  Results results;

private:
  std::string database;
};

/// Prints them as CSV or as JSON. Returns how many there were.
std::size_t printRows(const JsonRows &rows, bool csv);

/// Prints each trial that `forEach` visits: as JSON, as CSV or with `printText`. It may be called
/// twice. Returns how many there were.
std::size_t printTrials(const SharedOptions &shared, const ListOptions &options,
                        const std::function<void(const TrialVisitor &)> &forEach,
                        const TrialVisitor &printText);

} // namespace tiletune::inline tuner_cli
