#pragma once

#include "results/Records.h"

#include <SQLiteCpp/Database.h>

namespace tiletune::inline report {

/// The fields of a trial that the statistics need.
struct ScannedTrial {
  RowId id = 0;
  Status status = Status::Ok;
  Status outcome = Status::Ok; ///< For a duplicate, its original's status.
  bool retimed = false;
  std::optional<Micros> time; ///< For a duplicate, its original's.
  /// If there is a `time`: what the search saw, before any finals replaced it.
  Micros screeningTime{};

  bool failed() const { return outcome != Status::Ok && outcome != Status::Checked; }
};

struct ScannedParameter {
  std::string name;
  std::vector<std::string> values;    ///< As text. The first stands for "not in this trial".
  std::vector<std::uint32_t> choices; ///< For each trial, an index into `values`.

  std::size_t distinctValues() const { return values.size() - 1; }
};

/// Failures with the same status and the same gistOf their messages.
struct FailureGroup {
  std::string stage;               ///< Empty unless all members failed in the same stage.
  std::string message;             ///< The first line of the first member's reason.
  std::vector<std::size_t> trials; ///< Indices into the scan's.
};

/// All the trials of a study that are inside its space, in the order in which they were tried.
struct StudyScan {
  std::vector<ScannedTrial> trials;
  std::vector<ScannedParameter> parameters;
  std::vector<FailureGroup> failures; ///< The largest first.
};

StudyScan scanStudy(SQLite::Database &sql, RowId study);

} // namespace tiletune::inline report
