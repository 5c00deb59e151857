#pragma once

// The dashboard. Overview and History describe each study; StudyScan reads all its trials, Findings
// draws conclusions from them, and Thinning chooses those that Details puts on the page. The
// scripts in page/ draw it.

#include "results/Database.h"
#include "results/Records.h"

#include <functional>
#include <string>
#include <vector>

namespace tiletune {

struct ReportRequest {
  std::string space; ///< Empty for all.
  std::string title; ///< What the page calls the database.
  /// Whether a study's space has been edited since; may be null.
  std::function<bool(const Study &)> isStale;
};

struct Report {
  std::string html; ///< Under 10 MiB, and in need of no other file.
  std::int64_t studies = 0;
  std::int64_t storedTrials = 0;
  std::int64_t shownTrials = 0;
  std::vector<std::string> leftOut; ///< A sentence for each kind of thing that the page lacks.
};

Report makeReport(Database &database, const ReportRequest &request);

} // namespace tiletune
