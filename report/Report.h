#pragma once

// The dashboard. Overview and StudyHistory describe each study. StudyScan reads all its trials,
// Findings computes statistics from them, and Thinning chooses the trials that Details puts on the
// page. The scripts in page/ draw it.

#include "results/Database.h"
#include "results/Records.h"

#include <functional>
#include <string>
#include <vector>

namespace tiletune::inline report {

struct ReportRequest {
  std::string space; ///< Empty for all.
  std::string title; ///< What the page calls the database.
  /// Whether a study's space has been edited since; may be null.
  std::function<bool(const Study &)> isStale;
  /// For a page that is rewritten while it is open: the script beside it that names the latest
  /// revision, and its own.
  std::string revisionFile;
  std::string revision;
};

struct Report {
  std::string html; ///< Self-contained, and under 10 MiB.
  std::int64_t studies = 0;
  std::int64_t storedTrials = 0;
  std::int64_t shownTrials = 0;
  std::vector<std::string> leftOut; ///< A sentence for each kind of thing that the page lacks.
};

Report makeReport(Database &database, const ReportRequest &request);

} // namespace tiletune::inline report
