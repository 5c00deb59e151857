#pragma once

#include "report/Overview.h"

namespace tiletune {

/// The findings from all of a study's trials, and as many of the trials as fit in `room`.
/// Null if not even the findings fit.
Json detailStudy(SQLite::Database &sql, const ListedStudy &listed, Room &room);

} // namespace tiletune
