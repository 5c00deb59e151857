#pragma once

#include "report/Overview.h"
#include "results/Database.h"

namespace tiletune::inline report {

/// The findings from all of a study's trials, and as many of the trials as fit in `budget`.
/// Null if not even the findings fit.
Json detailStudy(Database &database, const ListedStudy &listed, ByteBudget &budget);

} // namespace tiletune::inline report
