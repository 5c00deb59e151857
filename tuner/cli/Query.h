#pragma once

#include "results/Queries.h"
#include "tuner/cli/Options.h"

namespace tiletune {

using Query = void (*)(Database &, const Filter &, const TrialVisitor &);

Filter filterOf(const Options &options);

/// Why a query found no `wanted`.
std::string explainNoMatch(const Options &options, Database &database, const char *wanted);

/// Runs `query` with the options' filter, and prints each match: as JSON, or with `printText`.
/// Says why if there is none; `wanted` is what it looked for. Returns the exit status.
int printMatches(const Options &options, Query query, const char *wanted,
                 const TrialVisitor &printText);

} // namespace tiletune
