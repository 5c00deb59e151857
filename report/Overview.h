#pragma once

#include "report/PageJson.h"
#include "results/Records.h"

#include <SQLiteCpp/Database.h>

namespace tiletune {

/// A study that has a row on the page.
struct ListedStudy {
  Study study;
  bool isCurrent = false; ///< Or imported. Otherwise a later version of its space has been tuned.
  RowId defaultTrial = 0;
  std::int64_t trials = 0;
};

/// The current studies, the imported ones, then the last of each problem and device that only an
/// earlier version of its space has a winner for. Within each kind, the latest is first.
/// An empty `space` stands for all.
std::vector<ListedStudy> listStudies(SQLite::Database &sql, const std::string &space);

/// The study's conditions, its winner, and how that compares with the default.
Json summarizeStudy(SQLite::Database &sql, const ListedStudy &listed);

} // namespace tiletune
