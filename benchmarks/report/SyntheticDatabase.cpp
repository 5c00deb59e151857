#include "benchmarks/report/SyntheticDatabase.h"

#include "core/Digest.h"
#include "core/Json.h"
#include "results/Database.h"
#include "results/Rows.h"

#include <fmt/format.h>

#include <cmath>
#include <random>

namespace tiletune {
namespace {

constexpr std::array parameterNames = {"tile_m", "tile_n",   "tile_k", "pack_m",     "pack_n",
                                       "unroll", "prefetch", "stages", "num_threads"};
constexpr int valuesEach = 6;

class Writer {
public:
  explicit Writer(SQLite::Database &sql)
      : sql(sql), run(addRun(sql, {.version = "synthetic", .command = "[]"})) {}

  void addStudy(int number, int trials) {
    const RowId study = findOrAddStudy(sql,
                                       {.key = std::to_string(number),
                                        .space = fmt::format("space{}", number % 10),
                                        .spaceDigest = "1",
                                        .problem = {{"M", 64 * (number + 1)}, {"T", "f32"}},
                                        .target = "cpu",
                                        .device = "a made-up device",
                                        .cache = "cold",
                                        .threads = 1},
                                       "");
    for (int i = 0; i < trials; ++i)
      addTrial(study, i);
    prepare(sql,
            "UPDATE studies SET turn = id, bytes = 1e6, copy_rate = 1e10, "
            "default_trial = (SELECT min(id) FROM trials WHERE study = ?1), "
            "winner = (SELECT id FROM trials WHERE study = ?1 AND time_us IS NOT NULL "
            "ORDER BY time_us LIMIT 1) WHERE id = ?1",
            study)
        .exec();
    // The report reads the screening samples of finalists.
    prepare(sql,
            "UPDATE trials SET finals = (SELECT id FROM samples WHERE trial = trials.id) "
            "WHERE id IN (SELECT id FROM trials WHERE study = ? AND time_us IS NOT NULL "
            "ORDER BY time_us LIMIT 5)",
            study)
        .exec();
    for (int i = 0; i < 20; ++i)
      prepare(sql,
              "INSERT INTO checks (run, trial, space_digest, toolchain, baseline, verdict, "
              "threshold, ratio, low, high) SELECT ?, winner, '1', '', '', 'passed', 0.05, "
              "?2, ?2 - 0.01, ?2 + 0.01 FROM studies WHERE id = ?",
              run, noise(random), study)
          .exec();
  }

private:
  /// The `index`th configuration of a shuffled order, and its time.
  std::pair<Bindings, double> configure(int index) {
    Bindings config;
    double time = 100 * noise(random);
    std::int64_t digits = std::int64_t{index} * 6'228'359; // Coprime with the space's size.
    for (const char *name : parameterNames) {
      const int level = static_cast<int>(digits % valuesEach);
      digits /= valuesEach;
      config.push_back({name, 4 << level});
      time *= 1 + (0.5 * std::abs(level - 3) / config.size());
    }
    return {config, time};
  }

  void addTrial(RowId study, int index) {
    const auto [config, time] = configure(index);
    const bool failed = index % 10 == 7;
    const bool duplicate = index % 10 == 3;
    const bool timed = !failed && !duplicate;
    const std::string key = canonicalKey(config);
    const char *untimed = failed ? "over_limit" : "duplicate";
    insert.reset();
    SQLite::bind(insert, study, run, dumpBindings(config), key, timed ? "ok" : untimed,
                 failed ? fmt::format("needs {} bytes of stack; the limit is 65536", 65537 + index)
                        : "",
                 duplicate ? last : 0, digest({key}), timed ? time : 0);
    insert.exec();
    last = sql.getLastInsertRowid();
    if (!timed)
      return;
    samples.reset();
    SQLite::bind(samples, last, run,
                 fmt::format("[{0:.3f},{1:.3f},{2:.3f},{1:.3f},{1:.3f},{1:.3f}]", 0.99 * time, time,
                             1.01 * time));
    samples.exec();
  }

  SQLite::Database &sql;
  RowId run;
  RowId last = 0;
  std::mt19937_64 random{1};
  std::normal_distribution<double> noise{1, 0.01};
  SQLite::Statement insert{
      sql, "INSERT INTO trials (study, run, config, config_key, status, reason, duplicate_of, "
           "kernel, time_us, low_us, high_us, coverage) VALUES (?, ?, ?, ?, ?, nullif(?, ''), "
           "nullif(?, 0), ?, nullif(?9, 0), nullif(?9, 0) * 0.99, nullif(?9, 0) * 1.01, 1)"};
  SQLite::Statement samples{
      sql, "INSERT INTO samples (trial, run, phase, times_us) VALUES (?, ?, 'screen', ?)"};
};

} // namespace

void writeSyntheticDatabase(const std::filesystem::path &file, int trials, int studies) {
  Database database(file, Database::Mode::Write);
  database.sql().exec("PRAGMA journal_mode = OFF; PRAGMA cache_size = -500000");
  database.write([&] {
    Writer writer(database.sql());
    for (int study = 0; study < studies; ++study)
      writer.addStudy(study, (trials + study) / studies);
  });
  database.sql().exec("PRAGMA journal_mode = WAL");
}

} // namespace tiletune
