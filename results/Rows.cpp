#include "results/Rows.h"

#include "core/Error.h"
#include "core/Json.h"
#include "core/Protocol.h"
#include "results/Verification.h"

#include <SQLiteCpp/Column.h>
#include <fmt/format.h>

namespace tiletune::inline results {

std::string RowReader::text() { return row.getColumn(column++).getString(); }
std::int64_t RowReader::integer() { return row.getColumn(column++).getInt64(); }
double RowReader::real() { return row.getColumn(column++).getDouble(); }

Trial RowReader::trial() {
  Trial trial{integer(), parseBindings(text())};
  const std::string name = text();
  const std::optional<Status> status = parseStatus(name);
  if (!status)
    throw InputError("trial " + std::to_string(trial.id) + " has the unknown status '" + name +
                     "'");
  trial.status = *status;
  trial.stage = text();
  trial.reason = text();
  trial.note = text();
  trial.duplicateOf = integer();
  trial.kernel = text();
  const Estimate time{Micros(real()), Micros(real()), Micros(real())};
  if (trial.status == Status::Ok)
    trial.time = time;
  trial.finals = integer();
  trial.timeout = Seconds(real());
  trial.coverage = real();
  trial.launches = text();
  trial.clockMhz = real();
  trial.verification = parseVerification(text());
  trial.gaps = parseGaps(text());
  trial.blocksRun = real();
  trial.metrics = text();
  return trial;
}

Study RowReader::study() {
  Study study{.id = integer(),
              .key = text(),
              .space = text(),
              .spaceDigest = text(),
              .problem = parseBindings(text()),
              .target = text(),
              .device = text(),
              .arch = text(),
              .driver = text(),
              .toolchain = text(),
              .cache = text(),
              .threads = static_cast<int>(integer()),
              .source = text(),
              .bytes = real(),
              .flops = real(),
              .floor = Micros(real()),
              .copyRate = real(),
              .winner = integer(),
              .spaceFile = text(),
              .multiprocessors = static_cast<int>(integer()),
              .measurementKey = text()};
  auto &[work, limits] = study.roofline;
  work = {real(), real(), real()};
  limits = {real(), parseElementType(text()).value_or(work.type), real(), real(), real(), real()};
  work.type = limits.type;
  return study;
}

RowId addRun(SQLite::Database &sql, const Run &run) {
  prepare(sql,
          "INSERT INTO runs (version, command, git_commit, uid) "
          "VALUES (?, ?, nullif(?, ''), lower(hex(randomblob(12))))",
          run.version, run.command, run.gitCommit)
      .exec();
  return sql.getLastInsertRowid();
}

RowId findOrAddStudy(SQLite::Database &sql, const Study &study, const std::string &recipe) {
  prepare(sql,
          "INSERT INTO studies (key, space, space_digest, problem, problem_key, target, device, "
          "arch, driver, toolchain, cache, threads, source, recipe, multiprocessors) "
          "VALUES (?, ?, ?, ?, ?, ?, ?, ?, nullif(?, ''), ?, ?, ?, ?, nullif(?, ''), nullif(?, 0)) "
          "ON CONFLICT "
          "DO NOTHING",
          study.key, study.space, study.spaceDigest, dumpBindings(study.problem),
          canonicalKey(study.problem), study.target, study.device, study.arch, study.driver,
          study.toolchain, study.cache, study.threads, study.source, recipe, study.multiprocessors)
      .exec();
  SQLite::Statement query = prepare(sql, "SELECT id FROM studies WHERE key = ?", study.key);
  query.executeStep();
  return RowReader(query).integer();
}

void addKernel(SQLite::Database &sql, const std::string &digest, const Kernel &kernel) {
  SQLite::Statement insert =
      prepare(sql,
              "INSERT INTO kernels (digest, launches, workspace_bytes, code) "
              // A row that differs is damaged.
              "VALUES (?1, ?2, ?3, ?4) ON CONFLICT (digest) DO UPDATE SET launches = ?2, "
              "workspace_bytes = ?3, code = ?4 "
              "WHERE (launches, workspace_bytes, code) IS NOT (?2, ?3, ?4)",
              digest, dumpLaunches(kernel.launches), kernel.workspaceBytes);
  insert.bindNoCopy(4, kernel.code.data(), static_cast<int>(kernel.code.size()));
  insert.exec();
}

RowId addSamples(SQLite::Database &sql, RowId trial, RowId run, const char *phase,
                 std::span<const Micros> samples) {
  std::vector<double> times;
  times.reserve(samples.size());
  for (const Micros sample : samples)
    times.push_back(sample.count());
  prepare(sql, "INSERT INTO samples (trial, run, phase, times_us) VALUES (?, ?, ?, ?)", trial, run,
          phase, fmt::format("[{}]", fmt::join(times, ",")))
      .exec();
  return sql.getLastInsertRowid();
}

} // namespace tiletune::inline results
