#pragma once

// Turns rows into records. A query names the tables `t` (trials) and `s` (studies), and selects
// these columns.

#include "results/Records.h"

#include <SQLiteCpp/Statement.h>

namespace tiletune {

inline constexpr std::string_view trialColumns =
    "t.id, t.config, t.status, t.stage, t.reason, t.note, t.duplicate_of, t.kernel, t.time_us, "
    "t.low_us, t.high_us, t.finals, t.timeout_s, t.coverage, t.launches";
inline constexpr std::string_view studyColumns =
    "s.id, s.key, s.space, s.space_digest, s.problem, s.target, s.device, s.arch, s.driver, "
    "s.toolchain, s.cache, s.threads, s.source, s.bytes, s.flops, s.floor_us, s.copy_rate, "
    "s.winner";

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

} // namespace tiletune
