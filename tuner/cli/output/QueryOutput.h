#pragma once

#include "core/Json.h"
#include "results/Queries.h"
#include "tuner/cli/Options.h"

namespace tiletune {

Filter filterOf(const Options &options);

/// Goes through the matches, and can do so again.
using Query = std::function<void(Database &, const Filter &, const TrialVisitor &)>;

/// Marks the matches of `query` whose space has been edited since. If `warn`, says so on stderr.
Query markingStale(const Options &options, Query query, bool warn);

void warnOfStale(const Study &study);

/// Hands its argument each trial's JSON, and can do so again.
using Rows = std::function<void(const std::function<void(const Json &)> &)>;

/// Prints them as CSV if the options say so, else as JSON. Returns how many there were.
std::size_t printRows(const Options &options, const Rows &rows);
/// Hands `emit` their CSV, piece by piece. Returns how many there were.
std::size_t writeCsv(const Rows &rows, const std::function<void(const std::string &)> &emit);

/// Why a query found no `wanted`.
std::string explainNoMatch(const Options &options, Database &database, const char *wanted);
/// Says that on stderr, and returns the exit status.
int reportNoMatch(const Options &options, Database &database, const char *wanted);

/// Runs `query` with the options' filter, and prints each match: as JSON, as CSV or with
/// `printText`. Returns the exit status.
int printMatches(const Options &options, const Query &query, const char *wanted,
                 const TrialVisitor &printText);

} // namespace tiletune
