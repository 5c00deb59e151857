#pragma once

#include "core/Json.h"
#include "tuner/loop/Summary.h"

namespace tiletune::inline tuner_run {

/// Its share of the time of all the summary's groups.
double shareOf(const GroupSummary &group, const Summary &summary);

/// The summary's groups, as `tune --json` prints them and the database keeps them.
Json groupsToJson(const Summary &summary);

} // namespace tiletune::inline tuner_run
