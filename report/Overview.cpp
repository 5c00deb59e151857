#include "report/Overview.h"

#include "results/Rows.h"

#include <fmt/format.h>

namespace tiletune {
namespace {

std::optional<Trial> readTrial(SQLite::Database &sql, RowId id) {
  SQLite::Statement query =
      prepare(sql, fmt::format("SELECT {} FROM trials AS t WHERE id = ?", trialColumns), id);
  return query.executeStep() ? std::optional(RowReader(query).trial()) : std::nullopt;
}

const char *kindOf(SQLite::Database &sql, const ListedStudy &listed) {
  const Study &study = listed.study;
  if (!listed.isCurrent)
    return "outdated";
  if (study.isImported())
    return "imported";
  // For the CPU, `tune check` stores its trials in the study that tuning would use.
  const bool onlyChecked =
      study.winner == 0 &&
      prepare(sql, "SELECT 1 FROM trials WHERE study = ? AND status = 'checked' AND in_space",
              study.id)
          .executeStep();
  return study.source == "emulated" || onlyChecked ? "checked" : "measured";
}

Json describeDefault(SQLite::Database &sql, RowId id, const Trial &winner) {
  const std::optional<Trial> stored = readTrial(sql, id);
  if (!stored)
    return {};
  const Trial usual = readTrial(sql, stored->duplicateOf).value_or(*stored);
  return {{"id", id},
          {"status", nameOf(usual.status)},
          {"time", timeToJson(usual.time)},
          {"isBest", usual.id == winner.id},
          {"ties", !winner.clearlyBeats(usual) && !usual.clearlyBeats(winner)},
          {"together", usual.finals != 0 && usual.finals == winner.finals}};
}

} // namespace

std::vector<ListedStudy> listStudies(SQLite::Database &sql, const std::string &space) {
  SQLite::Statement query = prepare(sql,
                                    fmt::format(R"sql(
    SELECT {}, s.id IN (SELECT id FROM current_studies) OR s.source = 'imported' AS is_current,
           s.default_trial, (SELECT count(*) FROM trials WHERE study = s.id)
    FROM studies AS s
    WHERE ?1 IN ('', s.space) AND (is_current OR s.winner IS NOT NULL AND NOT EXISTS (
      SELECT 1 FROM studies
      WHERE space = s.space AND problem_key = s.problem_key AND device = s.device
        AND turn > s.turn AND cache = s.cache AND threads = s.threads))
    ORDER BY is_current DESC, s.turn DESC, s.id DESC)sql",
                                                studyColumns),
                                    space);
  std::vector<ListedStudy> studies;
  while (query.executeStep()) {
    RowReader row(query);
    ListedStudy listed{row.study(), row.integer() != 0, row.integer(), row.integer()};
    if (listed.trials > 0)
      studies.push_back(std::move(listed));
  }
  return studies;
}

Json summarizeStudy(SQLite::Database &sql, const ListedStudy &listed) {
  const Study &study = listed.study;
  Json summary = {{"id", study.id},
                  {"kind", kindOf(sql, listed)},
                  {"space", study.space},
                  {"version", study.spaceDigest.substr(0, 8)},
                  {"problem", pairsToJson(study.problem)},
                  {"target", study.target},
                  {"device", study.device},
                  {"arch", study.arch},
                  {"driver", study.driver},
                  {"toolchain", study.toolchain},
                  {"cache", study.cache},
                  {"threads", study.threads},
                  {"bytes", rounded(study.bytes)},
                  {"flops", rounded(study.flops)},
                  {"floor", rounded(study.floor.count())},
                  {"copyRate", rounded(study.copyRate)},
                  {"stored", listed.trials}};
  const std::optional<Trial> winner = readTrial(sql, listed.isCurrent ? study.winner : 0);
  if (winner && winner->time) {
    summary["winner"] = {{"id", winner->id},
                         {"config", pairsToJson(winner->config)},
                         {"time", timeToJson(winner->time)},
                         {"retimed", winner->finals != 0}};
    summary["default"] = describeDefault(sql, listed.defaultTrial, *winner);
  }
  return summary;
}

} // namespace tiletune
