#include "report/Overview.h"

#include "core/Text.h"
#include "results/Rows.h"
#include "results/Verification.h"

#include <fmt/format.h>

namespace tiletune::inline report {
namespace {

constexpr std::array kindNames = {"measured", "checked", "imported", "outdated"};

/// The number of a ListedStudy::Kind, or null for a study that another has replaced.
constexpr std::string_view kindOfStudy = R"sql(CASE
  WHEN s.id IN (SELECT id FROM current_studies) THEN 0
  WHEN s.source = 'imported' THEN 2
  WHEN s.turn IS NULL THEN iif(s.id = (
    SELECT t.study FROM studies AS o CROSS JOIN trials AS t ON t.study = o.id
    WHERE o.space = s.space AND o.problem_key = s.problem_key AND o.device = s.device
      AND o.arch = s.arch AND o.cache = s.cache AND o.threads = s.threads
    ORDER BY t.id DESC LIMIT 1), 1, NULL)
  WHEN NOT EXISTS (
    SELECT 1 FROM studies
    WHERE space = s.space AND problem_key = s.problem_key AND device = s.device
      AND turn > s.turn AND cache = s.cache AND threads = s.threads) THEN 3
  END)sql";

std::optional<Trial> readTrial(SQLite::Database &sql, RowId id) {
  SQLite::Statement query =
      prepare(sql, fmt::format("SELECT {} FROM trials AS t WHERE id = ?", trialColumns), id);
  return query.executeStep() ? std::optional(RowReader(query).trial()) : std::nullopt;
}

Json describeDefault(SQLite::Database &sql, RowId id, const Trial &winner) {
  const std::optional<Trial> stored = readTrial(sql, id);
  if (!stored)
    return {};
  const Trial baseline = readTrial(sql, stored->duplicateOf).value_or(*stored);
  return {{"id", id},
          {"status", nameOf(baseline.status)},
          {"time", timeToJson(baseline.time)},
          {"isBest", baseline.id == winner.id},
          {"ties", !winner.clearlyBeats(baseline) && !baseline.clearlyBeats(winner)},
          {"together", baseline.finals != 0 && baseline.finals == winner.finals}};
}

/// Those of the winner, else of the first trial that passed.
Json gapsOf(SQLite::Database &sql, const ListedStudy &listed) {
  constexpr std::size_t longestGap = 1000;
  SQLite::Statement query =
      prepare(sql,
              "SELECT gaps FROM trials WHERE id = coalesce(nullif(?, 0), (SELECT id FROM trials "
              "WHERE study = ? AND status IN ('ok', 'checked') LIMIT 1))",
              listed.study.winner, listed.study.id);
  Json gaps = Json::array();
  if (listed.isCurrent() && query.executeStep())
    for (const std::string &gap : parseGaps(RowReader(query).text()))
      gaps.push_back(abbreviate(gap, longestGap));
  return gaps;
}

/// The two limits as rates for this study's work, and the winner's share of the lower.
Json describeRoofline(const Roofline &roofline, Micros time) {
  if (roofline.leastTime() <= Seconds())
    return {};
  const auto &[work, limits] = roofline;
  const double memoryTime = roofline.memoryTime().count();
  const std::optional<double> share = roofline.shareAt(time);
  return {{"share", share ? Json(rounded(*share)) : Json()},
          {"limit", roofline.limitName()},
          {"bytes", rounded(work.bytes())},
          {"operations", rounded(work.operations)},
          {"type", nameOf(work.type)},
          {"bandwidth", rounded(memoryTime > 0 ? work.bytes() / memoryTime : 0)},
          {"read", rounded(limits.readRate)},
          {"write", rounded(limits.writeRate)},
          {"copy", rounded(limits.copyRate)},
          {"peak", rounded(limits.peak)}};
}

Json groupsOf(SQLite::Database &sql, RowId study) {
  SQLite::Statement query =
      prepare(sql, "SELECT coalesce(fusion_groups, '[]') FROM studies WHERE id = ?", study);
  query.executeStep();
  return Json::parse(RowReader(query).text());
}

} // namespace

std::vector<ListedStudy> listStudies(SQLite::Database &sql, const std::string &space) {
  SQLite::Statement query =
      prepare(sql,
              fmt::format("SELECT {}, {} AS kind, s.default_trial, "
                          "(SELECT count(*) FROM trials WHERE study = s.id), s.valid "
                          "FROM studies AS s "
                          "WHERE ?1 IN ('', s.space) AND (s.source != 'group' OR ?1 = s.space) AND "
                          "kind IS NOT NULL "
                          "ORDER BY kind, s.turn DESC, s.id DESC",
                          studyColumns, kindOfStudy),
              space);
  std::vector<ListedStudy> studies;
  while (query.executeStep()) {
    RowReader row(query);
    ListedStudy listed{row.study(), static_cast<ListedStudy::Kind>(row.integer()), row.integer(),
                       row.integer(), row.real()};
    if (listed.trials > 0)
      studies.push_back(std::move(listed));
  }
  return studies;
}

Json summarizeStudy(SQLite::Database &sql, const ListedStudy &listed) {
  const Study &study = listed.study;
  Json summary = {{"id", study.id},
                  {"kind", kindNames.at(static_cast<std::size_t>(listed.kind))},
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
                  {"stored", listed.trials}};
  if (listed.kind == ListedStudy::Kind::Checked) {
    SQLite::Statement query =
        prepare(sql,
                "SELECT max(date), sum(status = 'checked' AND coverage < 1), "
                "max(status = 'checked' AND verification IS NULL) FROM trials WHERE study = ?",
                study.id);
    query.executeStep();
    RowReader row(query);
    summary["date"] = row.text();
    summary["partial"] = row.integer();
    summary["earlierCheck"] = row.integer() != 0;
  }
  summary["gaps"] = gapsOf(sql, listed);
  const std::optional<Trial> winner = readTrial(sql, listed.isCurrent() ? study.winner : 0);
  if (winner && winner->time) {
    summary["winner"] = {{"id", winner->id},
                         {"config", pairsToJson(winner->config)},
                         {"time", timeToJson(winner->time)},
                         {"retimed", winner->finals != 0},
                         {"verification", verificationNameOf(*winner, study)}};
    summary["default"] = describeDefault(sql, listed.defaultTrial, *winner);
    summary["roofline"] = describeRoofline(study.roofline, winner->median());
    summary["groups"] = groupsOf(sql, study.id);
  }
  return summary;
}

} // namespace tiletune::inline report
