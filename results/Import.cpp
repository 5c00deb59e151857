#include "results/Import.h"

#include "core/Digest.h"
#include "core/Interrupt.h"
#include "core/Json.h"
#include "results/Rows.h"

#include <SQLiteCpp/VariadicBind.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

namespace tiletune::inline results {
namespace {

/// "x" for x.json.gz.
std::string stemOf(const std::filesystem::path &file) {
  return (file.extension() == ".gz" ? file.stem() : file).stem();
}

class Importer {
public:
  Importer(SQLite::Database &sql, const Recording &recording) : sql(sql), recording(recording) {
    for (const RecordedTrial &trial : recording.trials) {
      std::string key = canonicalKey(trial.config);
      contents = digest({contents, key, fmt::format("{}", timeOf(trial))});
      fresh.try_emplace(std::move(key), &trial);
    }
    result.repeated = recording.trials.size() - fresh.size();
  }

  /// `run` gives the run's id, and is called only if something is added.
  ImportResult store(const std::function<RowId()> &run) {
    result.study = {.space = spaceName(),
                    .spaceDigest = contents,
                    .problem = recording.problem,
                    .device = recording.device.empty() ? "an unnamed device" : recording.device,
                    .cache = recording.cache,
                    .threads = recording.threads,
                    .source = "imported"};
    for (int ordinal = 0; !open(ordinal);)
      ++ordinal;
    for (const RecordedTrial &trial : recording.trials) {
      throwIfInterrupted();
      if (const std::string key = canonicalKey(trial.config); fresh.erase(key) > 0)
        add(trial, key, run());
    }
    if (result.added > 0)
      prepare(sql,
              "UPDATE studies SET space_digest = ?2, winner = (SELECT id FROM trials WHERE "
              "study = ?1 AND time_us IS NOT NULL ORDER BY time_us, id LIMIT 1) WHERE id = ?1",
              result.study.id, contents)
          .exec();
    return result;
  }

private:
  static double timeOf(const RecordedTrial &trial) { return trial.time.value_or(Micros()).count(); }

  std::string spaceName() {
    if (!recording.space.empty())
      return recording.space;
    SQLite::Statement query = prepare(
        sql, "SELECT space FROM studies WHERE source = 'imported' AND space_digest = ?", contents);
    return query.executeStep() ? RowReader(query).text() : stemOf(recording.file);
  }

  /// Finds or adds one of the studies with this description. False if it disagrees with the file.
  bool open(int ordinal) {
    Study &study = result.study;
    study.key = importKey(study, ordinal);
    study.id = findOrAddStudy(sql, study, "");
    std::vector<std::string> known;
    SQLite::Statement query =
        prepare(sql, "SELECT config_key, status, time_us FROM trials WHERE study = ?", study.id);
    while (query.executeStep()) {
      RowReader row(query);
      const auto found = fresh.find(row.text());
      if (found == fresh.end())
        continue;
      const RecordedTrial &trial = *found->second;
      // A change of units may round.
      if (row.text() != nameOf(trial.status) ||
          std::abs(row.real() - timeOf(trial)) > 1e-9 * timeOf(trial))
        return false;
      known.push_back(found->first);
    }
    for (const std::string &key : known)
      fresh.erase(key);
    result.known = known.size();
    return true;
  }

  void add(const RecordedTrial &trial, const std::string &key, RowId run) {
    std::vector<Micros> span = trial.samples;
    span.emplace_back(timeOf(trial));
    const auto [low, high] = std::ranges::minmax(span);
    insert.reset();
    SQLite::bind(insert, result.study.id, run, trial.date, dumpBindings(trial.config), key,
                 std::string(nameOf(trial.status)), trial.reason, "imported from " + recording.file,
                 timeOf(trial), trial.time ? low.count() : 0, trial.time ? high.count() : 0);
    insert.exec();
    ++result.added;
    if (trial.time && !trial.samples.empty())
      addSamples(sql, sql.getLastInsertRowid(), run, "imported", trial.samples);
  }

  SQLite::Database &sql;
  const Recording &recording;
  std::string contents;
  std::unordered_map<std::string, const RecordedTrial *> fresh; ///< Not stored yet, by their keys.
  ImportResult result;
  SQLite::Statement insert{
      sql, "INSERT INTO trials (study, run, date, config, config_key, status, reason, note, "
           "time_us, low_us, high_us) VALUES (?, ?, "
           "coalesce(strftime('%Y-%m-%dT%H:%M:%SZ', replace(?, ' UTC', '')), "
           "strftime('%Y-%m-%dT%H:%M:%SZ')), "
           "?, ?, ?, nullif(?, ''), ?, nullif(?, 0), nullif(?, 0), nullif(?, 0))"};
};

} // namespace

std::string importKey(const Study &study, int ordinal) {
  return digest({"imported", study.space, canonicalKey(study.problem), study.device, study.cache,
                 std::to_string(study.threads), std::to_string(ordinal)});
}

std::vector<ImportResult> importRecordings(Database &database, const Run &run,
                                           std::span<const Recording> recordings) {
  std::vector<ImportResult> results;
  database.write([&] {
    RowId id = 0;
    const auto runId = [&] { return id = id == 0 ? addRun(database.sql(), run) : id; };
    for (const Recording &recording : recordings)
      results.push_back(Importer(database.sql(), recording).store(runId));
  });
  return results;
}

} // namespace tiletune::inline results
