#pragma once

#include "report/PageJson.h"
#include "results/Records.h"

#include <SQLiteCpp/Database.h>

namespace tiletune::inline report {

/// The checks and winners of a study's problem on its device, under every version and toolchain.
struct StudyHistory {
  Json checks = Json::array();  ///< The results of `tune regress`, oldest first.
  Json winners = Json::array(); ///< One for each study, in the order in which they were tuned.
  std::int64_t leftOut = 0;     ///< Older entries, which did not fit.
};

/// Has the latest check and the latest winner, and as many before them as fit in `budget`.
StudyHistory readHistory(SQLite::Database &sql, RowId study, ByteBudget budget);

} // namespace tiletune::inline report
