#pragma once

#include "results/Queries.h"
#include "tuner/cli/Options.h"

namespace tiletune {

using Query = void (*)(Database &, const Filter &, const TrialVisitor &);

/// Runs `query` with the options' filter, and prints each match: as JSON, or with `printText`.
/// Says why if there is none; `wanted` is what it looked for. Returns the exit status.
int printMatches(const Options &options, Query query, const char *wanted,
                 const TrialVisitor &printText);

} // namespace tiletune
