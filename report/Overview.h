#pragma once

#include "report/PageJson.h"
#include "results/Records.h"

#include <SQLiteCpp/Database.h>

namespace tiletune::inline report {

/// A study that has a row on the page.
struct ListedStudy {
  /// In order of priority for space on the page.
  enum class Kind : std::uint8_t {
    Measured, ///< One of `current_studies`.
    Checked,  ///< Never tuned, and the last of its problem and device to get a trial.
    Imported,
    Outdated, ///< The last tuned of its problem and device, but its space has changed since.
  };

  Study study;
  Kind kind = Kind::Measured;
  RowId defaultTrial = 0;
  std::int64_t trials = 0;
  double validConfigs = 0; ///< The number of valid configurations in its space; 0 if unknown.

  bool isCurrent() const { return kind != Kind::Outdated; }
};

/// By kind, and then the latest first. An empty `space` stands for all.
std::vector<ListedStudy> listStudies(SQLite::Database &sql, const std::string &space);

/// The study's conditions, its winner, and how that compares with the default.
Json summarizeStudy(SQLite::Database &sql, const ListedStudy &listed);

} // namespace tiletune::inline report
