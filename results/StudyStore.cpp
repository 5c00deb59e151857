#include "results/StudyStore.h"

#include "core/Json.h"
#include "core/Protocol.h"
#include "results/ProblemAndConditions.h"
#include "results/Queries.h"
#include "results/Rows.h"
#include "results/Verification.h"

#include <fmt/format.h>

namespace tiletune::inline results {

RowId recordRun(Database &database, const Run &run) {
  RowId id = 0;
  database.write([&] { id = addRun(database.sql(), run); });
  return id;
}

void recordGroups(Database &database, RowId study, const std::string &groups) {
  database.write([&] {
    prepare(database.sql(), "UPDATE studies SET fusion_groups = ? WHERE id = ?", groups, study)
        .exec();
  });
}

template <typename... Values>
SQLite::Statement StudyStore::prepare(const std::string &sql, const Values &...values) {
  return tiletune::prepare(database.sql(), sql, values...);
}

StudyStore::StudyStore(Database &database, RowId run, const Study &study, const Recipe &recipe)
    : database(database), run(run), spaceDigest(study.spaceDigest), spaceFile(study.spaceFile),
      extraPins(study.extraPins), validCount(study.validCount) {
  database.write([&] { id = findOrAddStudy(database.sql(), study, dumpRecipe(recipe)); });
}

Study StudyStore::study() {
  return database.read([&] {
    SQLite::Statement query =
        prepare(fmt::format("SELECT {} FROM studies AS s WHERE id = ?", studyColumns), id);
    query.executeStep();
    return RowReader(query).study();
  });
}

std::vector<Trial> StudyStore::trials(RowId after) { return trialsOf(id, after); }

std::vector<Trial> StudyStore::trialsOf(RowId study, RowId after) {
  return database.read([&] {
    // The plus keeps a look for the newest rows from going through the whole study's index.
    SQLite::Statement query =
        prepare(fmt::format("SELECT {} FROM trials AS t WHERE {}study = ? AND id > ? ORDER BY id",
                            trialColumns, after > 0 ? "+" : ""),
                study, after);
    std::vector<Trial> found;
    while (query.executeStep())
      found.push_back(RowReader(query).trial());
    return found;
  });
}

Trial StudyStore::trial(RowId trialId) {
  return database.read([&] {
    SQLite::Statement query =
        prepare(fmt::format("SELECT {} FROM trials AS t WHERE id = ?", trialColumns), trialId);
    query.executeStep();
    return RowReader(query).trial();
  });
}

TrialReport StudyStore::report(RowId trial) {
  return findTrial(database, trial).value_or(TrialReport());
}

Measurement StudyStore::samples(const Trial &trial, std::string_view phase) {
  std::vector<double> times = decidingSamples(database, trial.id);
  for (auto &[name, found] : loadSamples(database, trial.id))
    if (name == phase)
      times = std::move(found);
  return {std::vector<Micros>(times.begin(), times.end()), trial.clockMhz};
}

std::vector<Study> StudyStore::relatedStudies() {
  const ProblemAndConditions own(study());
  return database.read([&] {
    SQLite::Statement query = prepare(
        fmt::format("SELECT {} FROM studies AS s WHERE space = ? AND problem_key = ? AND id != ? "
                    "AND measurement_key IS NOT NULL ORDER BY turn DESC, id DESC",
                    studyColumns),
        own.space, own.problem, id);
    std::vector<Study> found;
    while (query.executeStep())
      if (Study other = RowReader(query).study(); ProblemAndConditions(other) == own)
        found.push_back(std::move(other));
    return found;
  });
}

Kernel StudyStore::kernel(const std::string &digest) { return loadKernel(database, digest); }

bool StudyStore::makeCurrent(const std::function<bool(const Bindings &)> &inSpace) {
  bool readmitted = false;
  database.write([&] {
    for (const Trial &stored : trials()) {
      const bool inside = inSpace(stored.config);
      const int changed =
          prepare("UPDATE trials SET in_space = ?1 WHERE id = ?2 AND in_space != ?1",
                  inside ? 1 : 0, stored.id)
              .exec();
      readmitted |= changed > 0 && inside && stored.time;
    }
    prepare("UPDATE studies SET space_digest = ?, space_file = nullif(?, ''), extra_pins = "
            "nullif(?, ''), valid = nullif(?, 0), "
            "turn = (SELECT coalesce(max(turn), 0) + 1 FROM studies), "
            "tuned_at = (SELECT max(strftime('%Y-%m-%dT%H:%M:%fZ'), coalesce(max(tuned_at), '')) "
            "FROM studies) WHERE id = ?",
            spaceDigest, spaceFile, extraPins, validCount, id)
        .exec();
    reviewWinner();
  });
  return readmitted;
}

bool StudyStore::awaitsFinals(RowId study) {
  return database.read([&] {
    return prepare("SELECT 1 FROM studies WHERE id = ? AND awaits_finals", study).executeStep();
  });
}

void StudyStore::describeWork(double bytes, double flops, Micros floor,
                              const std::string &measurementKey) {
  database.write([&] {
    prepare("UPDATE studies SET bytes = nullif(?, 0), flops = nullif(?, 0), floor_us = nullif(?, "
            "0), measurement_key = ? "
            "WHERE id = ?",
            bytes, flops, floor.count(), measurementKey, id)
        .exec();
  });
}

void StudyStore::setRoofline(const Roofline &roofline) {
  const MinimumWork &work = roofline.work;
  const DeviceLimits &limits = roofline.limits;
  database.write([&] {
    prepare("UPDATE studies SET least_read = ?, least_written = ?, least_flops = ?, footprint = ?, "
            "flops_type = ?, peak_read = ?, peak_write = ?, peak_copy = ?, peak_flops = ? "
            "WHERE id = ?",
            work.bytesRead, work.bytesWritten, work.operations, limits.footprint,
            std::string(nameOf(limits.type)), limits.readRate, limits.writeRate, limits.copyRate,
            limits.peak, id)
        .exec();
  });
}

std::optional<DeviceLimits> StudyStore::findLimits(const MeasureLimits &wanted) {
  return database.read([&]() -> std::optional<DeviceLimits> {
    SQLite::Statement query = prepare(
        "SELECT max(s.peak_read), max(s.peak_write), max(s.peak_copy), max(s.peak_flops) "
        "FROM studies AS own JOIN studies AS s USING (device, threads, cache) "
        "WHERE own.id = ? AND (s.driver, s.multiprocessors) IS (own.driver, own.multiprocessors) "
        "AND s.footprint = ? AND s.flops_type = ?",
        id, wanted.footprint, std::string(nameOf(wanted.type)));
    query.executeStep();
    RowReader row(query);
    const DeviceLimits limits{wanted.footprint, wanted.type, row.real(),
                              row.real(),       row.real(),  row.real()};
    return limits.readRate > 0 ? std::optional(limits) : std::nullopt;
  });
}

void StudyStore::setDefault(RowId trial) {
  database.write([&] {
    prepare("UPDATE studies SET default_trial = nullif(?, 0) WHERE id = ?", trial, id).exec();
  });
}

Trial StudyStore::record(Trial trial, const Kernel *kernel, const Measurement &samples,
                         bool replace) {
  const bool timed = trial.status == Status::Ok;
  const Estimate time = timed ? estimate(samples.samples) : Estimate();
  database.write([&] {
    SQLite::Statement existing = prepare(
        fmt::format("SELECT t.id, coalesce(t.replaces, '') || {} FROM trials AS t JOIN runs AS r "
                    "ON r.id = t.run WHERE study = ? AND config_key = ?",
                    verdictName),
        id, canonicalKey(trial.config));
    const bool exists = existing.executeStep();
    trial.id = exists ? existing.getColumn(0).getInt64() : 0;
    const std::string replaces = exists ? existing.getColumn(1).getString() : "";
    existing.reset();
    if (trial.id != 0 && !replace)
      return;
    prepare("INSERT OR REPLACE INTO trials (id, study, run, config, config_key, status, stage, "
            "reason, note, duplicate_of, kernel, time_us, low_us, high_us, timeout_s, coverage, "
            "launches, replaces, clock_mhz, verification, gaps, blocks_run, metrics) "
            "VALUES (nullif(?, 0), ?, ?, ?, ?, ?6, nullif(?, ''), nullif(?, ''), nullif(?, ''), "
            "nullif(?, 0), nullif(?, ''), iif(?6 = 'ok', ?, NULL), iif(?6 = 'ok', ?, NULL), "
            "iif(?6 = 'ok', ?, NULL), ?, nullif(?, 0), nullif(?, ''), nullif(?, ''), nullif(?, 0), "
            "nullif(?, 'earlier'), nullif(?, ''), nullif(?, 0), nullif(?, ''))",
            trial.id, id, run, dumpBindings(trial.config), canonicalKey(trial.config),
            std::string(nameOf(trial.status)), trial.stage, trial.reason, trial.note,
            trial.duplicateOf, trial.kernel, time.median.count(), time.low.count(),
            time.high.count(), trial.timeout.count(), trial.coverage, trial.launches, replaces,
            samples.clockMhz, std::string(nameOf(trial.verification)), dumpGaps(trial.gaps),
            trial.blocksRun, trial.metrics)
        .exec();
    trial.id = database.sql().getLastInsertRowid();
    if (timed) {
      addSamples(trial.id, "screen", samples);
      addKernel(database.sql(), trial.kernel, *kernel);
    }
    reviewWinner();
  });
  return this->trial(trial.id);
}

Trial StudyStore::recordCopy(const Trial &original, const Bindings &config, const Kernel &kernel) {
  Trial copy = original;
  copy.config = config;
  copy.note = fmt::format("the same code as trial {}, whose result this is", original.id);
  copy = record(copy, &kernel, original.time ? samples(original, "screen") : Measurement(),
                /*replace=*/false);
  database.write([&] {
    prepare(
        "UPDATE trials SET date = (SELECT date FROM trials WHERE id = ?) WHERE id = ? AND run = ?",
        original.id, copy.id, run)
        .exec();
  });
  return copy;
}

Trial StudyStore::recordVerified(const Trial &trial) {
  database.write([&] {
    prepare("UPDATE trials SET verification = 'full', gaps = nullif(?, ''), note = nullif(?, '') "
            "WHERE id = ? AND status = 'ok' AND kernel = ?",
            dumpGaps(trial.gaps), trial.note, trial.id, trial.kernel)
        .exec();
    reviewWinner();
  });
  return this->trial(trial.id);
}

bool StudyStore::wasScreenedAfter(RowId trial, RowId finals) {
  return database.read([&] {
    return prepare("SELECT 1 FROM samples WHERE trial = ? AND phase = 'screen' AND id > ?", trial,
                   finals)
        .executeStep();
  });
}

void StudyStore::setNote(RowId trial, const std::string &note) {
  database.write([&] { prepare("UPDATE trials SET note = ? WHERE id = ?", note, trial).exec(); });
}

void StudyStore::recordControl(RowId trial, const Measurement &samples) {
  database.write([&] { addSamples(trial, "control", samples); });
}

void StudyStore::recordFinals(const std::vector<std::pair<RowId, Measurement>> &finalists,
                              RowId winner, double copyRate) {
  database.write([&] {
    RowId round = 0;
    for (const auto &[trial, samples] : finalists) {
      const RowId added = addSamples(trial, "final", samples);
      round = round == 0 ? added : round;
      const Estimate time = estimate(samples.samples);
      prepare("UPDATE trials SET time_us = ?, low_us = ?, high_us = ?, finals = ?, clock_mhz = "
              "nullif(?, 0) "
              "WHERE id = ? AND status = 'ok'",
              time.median.count(), time.low.count(), time.high.count(), round, samples.clockMhz,
              trial)
          .exec();
    }
    prepare("UPDATE studies SET copy_rate = nullif(?, 0), awaits_finals = 0 WHERE id = ?", copyRate,
            id)
        .exec();
    setWinner(winner);
    reviewWinner();
  });
}

RowId StudyStore::addSamples(RowId trial, const char *phase, const Measurement &samples) {
  return tiletune::addSamples(database.sql(), trial, run, phase, samples.samples);
}

void StudyStore::setWinner(RowId trial) {
  prepare("UPDATE studies SET winner = nullif(?, 0) WHERE id = ?", trial, id).exec();
}

/// A winner of the finals holds until a trial that is newer than they are clearly beats it. Before
/// any finals, or if the winner has dropped out, the fastest trial leads. A trial that was only
/// screened takes no part.
void StudyStore::reviewWinner() {
  const auto first = [&](std::string_view condition) {
    SQLite::Statement query = prepare(
        fmt::format("SELECT {} FROM trials AS t WHERE study = ?1 AND time_us IS NOT NULL AND "
                    "in_space AND {} {} ORDER BY time_us, id LIMIT 1",
                    trialColumns, mayWin, condition),
        id);
    return query.executeStep() ? RowReader(query).trial() : Trial();
  };
  const Trial winner = first("AND id = (SELECT winner FROM studies WHERE id = ?1)");
  if (!winner.time || winner.finals == 0) {
    setWinner(first("").id);
    return;
  }
  const Trial challenger = first(fmt::format(
      "AND EXISTS (SELECT 1 FROM samples WHERE trial = t.id AND phase = 'screen' AND id > {})",
      winner.finals));
  if (challenger.clearlyBeats(winner))
    setWinner(challenger.id);
}

} // namespace tiletune::inline results
