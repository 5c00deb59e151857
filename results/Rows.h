#pragma once

// Turns rows into records and back. A query names the tables `t` (trials) and `s` (studies), and
// selects these columns.

#include "core/Kernel.h"
#include "results/Records.h"

#include <SQLiteCpp/Database.h>
#include <SQLiteCpp/VariadicBind.h>

namespace tiletune::inline results {

inline constexpr std::string_view trialColumns =
    "t.id, t.config, t.status, t.stage, t.reason, t.note, t.duplicate_of, t.kernel, t.time_us, "
    "t.low_us, t.high_us, t.finals, t.timeout_s, t.coverage, t.launches, t.clock_mhz, "
    "t.verification, t.gaps, t.blocks_run, t.metrics";
inline constexpr std::string_view studyColumns =
    "s.id, s.key, s.space, s.space_digest, s.problem, s.target, s.device, s.arch, s.driver, "
    "s.toolchain, s.cache, s.threads, s.source, s.bytes, s.flops, s.floor_us, s.copy_rate, "
    "s.winner, s.space_file, s.multiprocessors, s.measurement_key, s.least_read, s.least_written, "
    "s.least_flops, s.footprint, s.flops_type, s.peak_read, s.peak_write, s.peak_copy, "
    "s.peak_flops";

/// Names the verdict of the trial `t`, whose run is `r`, in any database. A trial's `replaces`
/// holds such names.
inline constexpr std::string_view verdictName =
    "'(' || coalesce(r.uid, r.started_at) || ' ' || t.status || ')'";

/// Holds for a trial `t` that may be a winner, if it has a time.
inline constexpr std::string_view mayWin = "t.verification IS NOT 'screened'";

/// Reads a row's columns from left to right. Null reads as zero or as empty text.
class RowReader {
public:
  explicit RowReader(const SQLite::Statement &row) : row(row) {}

  std::string text();
  std::int64_t integer();
  double real();
  Trial trial();
  Study study();

private:
  const SQLite::Statement &row;
  int column = 0;
};

template <typename... Values>
SQLite::Statement prepare(SQLite::Database &sql, const std::string &text, const Values &...values) {
  SQLite::Statement statement(sql, text);
  SQLite::bind(statement, values...);
  return statement;
}

// Each of these runs in its caller's transaction, and returns the row's id if it has one.
RowId addRun(SQLite::Database &sql, const Run &run);
/// By its key.
RowId findOrAddStudy(SQLite::Database &sql, const Study &study, const std::string &recipe);
void addKernel(SQLite::Database &sql, const std::string &digest, const Kernel &kernel);
RowId addSamples(SQLite::Database &sql, RowId trial, RowId run, const char *phase,
                 std::span<const Micros> samples);

} // namespace tiletune::inline results
