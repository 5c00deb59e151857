#include "report/StudyHistory.h"

#include "core/Text.h"
#include "results/Rows.h"

#include <fmt/format.h>

#include <algorithm>

namespace tiletune::inline report {
namespace {

/// Selects, as `s`, each tuned study with the same problem, device, cache mode and threads as study
/// ?1.
constexpr std::string_view relatedStudies =
    "studies AS own CROSS JOIN studies AS s ON own.id = ?1 AND s.space = own.space AND "
    "s.problem_key = own.problem_key AND s.device = own.device AND s.cache = own.cache AND "
    "s.threads = own.threads AND s.turn IS NOT NULL";

Json readInterval(RowReader &row) {
  return Json::array({rounded(row.real()), rounded(row.real()), rounded(row.real())});
}

Json readCheck(RowReader row) {
  return {{"date", row.text()},
          {"commit", row.text().substr(0, 10)},
          {"trial", row.integer()},
          {"verdict", row.text()},
          {"reason", abbreviate(row.text(), 300)},
          {"threshold", row.real()},
          {"ratio", readInterval(row)},
          {"baseline", rounded(row.real())},
          {"time", rounded(row.real())},
          {"accepted", row.integer() != 0}};
}

Json readWinner(RowReader row) {
  return {{"date", row.text()},       {"commit", row.text().substr(0, 10)},
          {"trial", row.integer()},   {"version", row.text().substr(0, 8)},
          {"toolchain", row.text()},  {"driver", row.text()},
          {"time", readInterval(row)}};
}

/// `query` gives the latest first. Returns how many entries did not fit.
std::int64_t readEntries(SQLite::Statement query, Json (*read)(RowReader), ByteBudget &budget,
                         Json &entries) {
  std::int64_t leftOut = 0;
  while (query.executeStep()) {
    Json entry = leftOut == 0 ? read(RowReader(query)) : Json();
    if (leftOut == 0 && (budget.take(entry) || entries.empty()))
      entries.push_back(std::move(entry));
    else
      ++leftOut;
  }
  std::ranges::reverse(entries.get_ref<Json::array_t &>());
  return leftOut;
}

} // namespace

StudyHistory readHistory(SQLite::Database &sql, RowId study, ByteBudget budget) {
  const std::string checks = fmt::format(R"sql(
    SELECT c.date, r.git_commit, c.trial, c.verdict, c.reason, c.threshold, c.ratio, c.low, c.high,
           c.baseline_us, c.time_us, c.accepted
    FROM {} CROSS JOIN trials AS t ON t.study = s.id CROSS JOIN checks AS c ON c.trial = t.id
    JOIN runs AS r ON r.id = c.run ORDER BY c.id DESC)sql",
                                         relatedStudies);
  // A winner's time is from the run that held its finals, which may not be the one that found it.
  const std::string winners = fmt::format(R"sql(
    SELECT r.started_at, r.git_commit, t.id, s.space_digest, s.toolchain, s.driver, t.time_us,
           t.low_us, t.high_us
    FROM {} CROSS JOIN trials AS t ON t.id = s.winner AND t.time_us IS NOT NULL
    JOIN runs AS r ON r.id = coalesce((SELECT run FROM samples WHERE id = t.finals), t.run)
    ORDER BY s.turn DESC)sql",
                                          relatedStudies);
  StudyHistory history;
  ByteBudget half(budget.left() / 2);
  history.leftOut = readEntries(prepare(sql, winners, study), readWinner, half, history.winners);
  ByteBudget rest((budget.left() / 2) + half.left());
  history.leftOut += readEntries(prepare(sql, checks, study), readCheck, rest, history.checks);
  return history;
}

} // namespace tiletune::inline report
