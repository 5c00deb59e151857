#include "results/Queries.h"

#include "core/Error.h"
#include "core/Protocol.h"
#include "core/Text.h"
#include "results/Rows.h"

#include <SQLiteCpp/VariadicBind.h>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>

namespace tiletune::inline results {
namespace {

/// Over the parameters 1 to 6, which bindStudyFilter fills.
constexpr std::string_view studyCondition =
    "?1 IN ('', s.space) AND ?2 IN ('', s.target) AND ?3 IN ('', s.cache) AND ?4 IN (0, s.threads) "
    "AND ?5 IN ('', s.key) AND (?6 IN ('', s.device) OR instr(lower(s.device), lower(?6)) AND "
    "NOT EXISTS (SELECT 1 FROM studies WHERE device = ?6))";

/// The studies of fusion groups are parts of others, and are listed only by name.
constexpr std::string_view isListed = "(s.source != 'group' OR ?1 = s.space)";

void bindStudyFilter(SQLite::Statement &query, const Filter &filter) {
  SQLite::bind(query, filter.space, filter.target, filter.cache, filter.threads, filter.studyKey,
               filter.device);
}

/// Returns how many it visited.
std::size_t visitRows(Database &database, std::string_view tables, std::string_view order,
                      const Filter &filter, const TrialVisitor &visit,
                      std::size_t most = SIZE_MAX) {
  return database.read([&] {
    SQLite::Statement query(
        database.sql(),
        fmt::format("SELECT {}, {}, r.started_at, r.version, r.command, r.git_commit, t.date "
                    "FROM {} CROSS JOIN runs AS r ON r.id = t.run "
                    "WHERE {} AND {} AND ?7 IN ('', t.status) AND ?8 {} ORDER BY {}",
                    trialColumns, studyColumns, tables, studyCondition,
                    filter.id == 0 ? isListed : "1", filter.id == 0 ? "= 0" : "= t.id", order));
    bindStudyFilter(query, filter);
    query.bind(7, filter.status);
    query.bind(8, filter.id);
    std::size_t count = 0;
    while (count < most && query.executeStep()) {
      RowReader row(query);
      const TrialReport report{
          row.trial(), row.study(), {row.text(), row.text(), row.text(), row.text()}, row.text()};
      if (!hasValues(report, filter.values))
        continue;
      visit(report);
      ++count;
    }
    return count;
  });
}

std::string currentTable(const Filter &filter) {
  return fmt::format("(SELECT * FROM current_studies{}) AS s",
                     filter.imported ? " UNION ALL SELECT * FROM studies WHERE source = 'imported'"
                                     : "");
}

/// Leaves out those whose problem has another value for a name of the filter's.
std::vector<Study> studiesIn(Database &database, std::string_view table, const Filter &filter) {
  return database.read([&] {
    SQLite::Statement query(database.sql(),
                            fmt::format("SELECT {} FROM {} WHERE {} AND {} ORDER BY s.space, s.id",
                                        studyColumns, table, studyCondition, isListed));
    bindStudyFilter(query, filter);
    std::vector<Study> studies;
    while (query.executeStep()) {
      const TrialReport report{.study = RowReader(query).study()};
      Bindings values = filter.values;
      std::erase_if(
          values, [&](const Binding &value) { return !lookup(report.study.problem, value.name); });
      if (hasValues(report, values))
        studies.push_back(report.study);
    }
    return studies;
  });
}

std::string trialsOf(const Study &study, std::string_view condition) {
  return fmt::format("studies AS s CROSS JOIN trials AS t ON s.id = {0} AND t.study = {0} AND {1}",
                     study.id, condition);
}

} // namespace

bool hasValues(const TrialReport &report, const Bindings &values) {
  return std::ranges::all_of(values, [&](const Binding &wanted) {
    const Value *value = lookup(report.study.problem, wanted.name);
    value = value ? value : lookup(report.trial.config, wanted.name);
    return value && (*value == wanted.value || value->text() == wanted.value.text());
  });
}

std::vector<Study> currentStudies(Database &database, const Filter &filter) {
  return studiesIn(database, currentTable(filter), filter);
}

void forEachWinner(Database &database, const Filter &filter, const TrialVisitor &visit) {
  visitRows(database, currentTable(filter) + " CROSS JOIN trials AS t ON t.id = s.winner",
            "s.space, s.id", filter, visit);
}

void forEachLeader(Database &database, const Filter &filter, std::size_t most,
                   const TrialVisitor &visit) {
  for (const Study &study : currentStudies(database, filter)) {
    const std::size_t shown =
        visitRows(database, trialsOf(study, "t.id = s.winner"), "t.id", filter, visit);
    const std::string others =
        fmt::format("t.id != s.winner AND t.in_space AND t.time_us IS NOT NULL AND {}", mayWin);
    visitRows(database, trialsOf(study, others), "t.time_us, t.id", filter, visit, most - shown);
  }
}

void forEachFastest(Database &database, const Filter &filter, std::size_t most,
                    const TrialVisitor &visit) {
  const bool timed = filter.status.empty() || filter.status == nameOf(Status::Ok);
  for (const Study &study : studiesIn(database, "studies AS s", filter))
    visitRows(database, trialsOf(study, timed ? "t.time_us IS NOT NULL" : "1"), "t.time_us, t.id",
              filter, visit, most);
}

void forEachCurrentTrial(Database &database, const Filter &filter, const TrialVisitor &visit) {
  visitRows(database,
            currentTable(filter) + " CROSS JOIN trials AS t ON t.study = s.id AND t.in_space",
            "s.id, t.id", filter, visit);
}

std::string latestDigest(Database &database, const Study &study) {
  return database.read([&] {
    SQLite::Statement query = prepare(database.sql(),
                                      "SELECT space_digest FROM studies WHERE space = ? AND target "
                                      "= ? AND turn IS NOT NULL ORDER BY turn DESC",
                                      study.space, study.target);
    return query.executeStep() ? RowReader(query).text() : study.spaceDigest;
  });
}

std::vector<Study> timedStudies(Database &database, const std::string &space) {
  return database.read([&] {
    SQLite::Statement query(
        database.sql(),
        fmt::format("SELECT {} FROM studies AS s WHERE space = ? AND winner IS NOT NULL "
                    "ORDER BY turn DESC, id DESC",
                    studyColumns));
    query.bind(1, space);
    std::vector<Study> studies;
    while (query.executeStep())
      studies.push_back(RowReader(query).study());
    return studies;
  });
}

std::vector<Trial> sampleTrials(Database &database, RowId study, std::int64_t most) {
  return database.read([&] {
    SQLite::Statement query(
        database.sql(),
        fmt::format("SELECT {}, original.time_us FROM trials AS t "
                    "LEFT JOIN trials AS original ON original.id = t.duplicate_of "
                    "WHERE t.study = ?1 AND t.status != 'checked' AND "
                    "(t.id % (SELECT 1 + (count(*) - 1) / ?2 FROM trials WHERE study = ?1) = 0 "
                    "OR t.id IN (SELECT id FROM trials WHERE study = ?1 AND time_us IS NOT NULL "
                    "ORDER BY time_us LIMIT ?2)) ORDER BY t.id",
                    trialColumns));
    SQLite::bind(query, study, most);
    std::vector<Trial> trials;
    while (query.executeStep()) {
      RowReader row(query);
      trials.push_back(row.trial());
      if (const Micros time(row.real()); time.count() > 0)
        trials.back().time = {time, time, time};
    }
    return trials;
  });
}

void forEachTrial(Database &database, const Filter &filter, const TrialVisitor &visit) {
  visitRows(database, "trials AS t CROSS JOIN studies AS s ON s.id = t.study", "t.id", filter,
            visit);
}

std::optional<TrialReport> findTrial(Database &database, RowId id) {
  std::optional<TrialReport> found;
  if (id != 0)
    forEachTrial(database, {.id = id}, [&](const TrialReport &report) { found = report; });
  return found;
}

Kernel loadKernel(Database &database, const std::string &digest) {
  Kernel kernel = database.read([&] {
    SQLite::Statement query(database.sql(),
                            "SELECT code, launches, workspace_bytes FROM kernels WHERE digest = ?");
    query.bind(1, digest);
    if (!query.executeStep())
      return Kernel();
    RowReader row(query);
    try {
      return Kernel{row.text(), parseLaunches(row.text()), row.integer()};
    } catch (const nlohmann::json::exception &) {
      return Kernel();
    }
  });
  if (kernel.digest() != digest)
    throw InputError(fmt::format("{} is damaged: a stored kernel no longer matches its digest {}; "
                                 "restore the file, or tune the space again with --retry ok",
                                 database.name(), abbreviate(digest, 40)));
  return kernel;
}

Recipe loadRecipe(Database &database, RowId study) {
  return database.read([&] {
    SQLite::Statement query(database.sql(), "SELECT recipe FROM studies WHERE id = ?");
    query.bind(1, study);
    query.executeStep();
    return parseRecipe(RowReader(query).text());
  });
}

std::vector<std::pair<std::string, std::vector<double>>> loadSamples(Database &database,
                                                                     RowId trial) {
  return database.read([&] {
    SQLite::Statement query(database.sql(),
                            "SELECT s.id, phase, value FROM samples AS s, json_each(times_us) "
                            "WHERE trial = ? ORDER BY s.id, key");
    query.bind(1, trial);
    std::vector<std::pair<std::string, std::vector<double>>> occasions;
    for (RowId current = 0; query.executeStep();) {
      RowReader row(query);
      const RowId id = row.integer();
      const std::string phase = row.text();
      if (std::exchange(current, id) != id)
        occasions.emplace_back().first = phase;
      occasions.back().second.push_back(row.real());
    }
    return occasions;
  });
}

std::vector<double> decidingSamples(Database &database, RowId trial) {
  std::vector<double> last;
  for (auto &[phase, times] : loadSamples(database, trial))
    if (phase != "control" && phase != "merged")
      last = std::move(times);
  return last;
}

std::vector<std::string> spaceNames(Database &database) {
  return database.read([&] {
    SQLite::Statement query(
        database.sql(),
        "SELECT DISTINCT space FROM studies AS s WHERE source != 'group' AND EXISTS "
        "(SELECT 1 FROM trials WHERE study = s.id) ORDER BY space");
    std::vector<std::string> names;
    while (query.executeStep())
      names.push_back(RowReader(query).text());
    return names;
  });
}

} // namespace tiletune::inline results
