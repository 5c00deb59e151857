#pragma once

#include "core/Protocol.h"
#include "results/Database.h"
#include "results/Records.h"

namespace tiletune::inline results {

/// Adds a run, and returns its id.
RowId recordRun(Database &database, const Run &run);

/// Stores how a study's time is shared among its fusion groups, as a JSON array.
void recordGroups(Database &database, RowId study, const std::string &groups);

/// One study's rows, as a run reads and writes them. Each change is committed at once.
class StudyStore {
public:
  /// Finds the study with this key, or adds it.
  StudyStore(Database &database, RowId run, const Study &study, const Recipe &recipe = {});

  Study study();
  /// Those with an id above `after`, oldest first.
  std::vector<Trial> trials(RowId after = 0);
  std::vector<Trial> trialsOf(RowId study, RowId after = 0);
  Trial trial(RowId id);
  TrialReport report(RowId trial);
  /// The last samples of a timed trial in `phase`; without any, those that gave its time.
  Measurement samples(const Trial &trial, std::string_view phase);
  /// The other studies of the same problem and conditions that have a measurement key, the latest
  /// first.
  std::vector<Study> relatedStudies();
  Kernel kernel(const std::string &digest);

  /// Makes this the study, and its space the version, that `best` answers from. Only configurations
  /// for which `inSpace` holds can then win. Returns whether a timed one has come back in.
  bool makeCurrent(const std::function<bool(const Bindings &)> &inSpace);
  /// Whether a merge has brought in times since the last finals.
  bool awaitsFinals(RowId study);
  /// Sets the study's columns of these names.
  void describeWork(double bytes, double flops, Micros floor, const std::string &measurementKey);
  void setRoofline(const Roofline &roofline);
  /// Those that a study of this device, thread count and cache mode has measured.
  std::optional<DeviceLimits> findLimits(const MeasureLimits &wanted);
  /// Names the trial that gains are measured from.
  void setDefault(RowId trial);

  /// Stores `trial`, with the time that `samples` give if it is Ok, and returns it as stored. If
  /// its configuration has a trial already, that one stays unless `replace`.
  Trial record(Trial trial, const Kernel *kernel, const Measurement &samples, bool replace);
  /// Stores the outcome and the date of `original`, a trial of another study that ran `kernel`, for
  /// `config`.
  Trial recordCopy(const Trial &original, const Bindings &config, const Kernel &kernel);
  /// Stores that a timed trial has passed the full verification, with its gaps and its note, and
  /// returns it as stored.
  Trial recordVerified(const Trial &trial);
  /// Whether a trial got its first time after that round of finals.
  bool wasScreenedAfter(RowId trial, RowId finals);
  void setNote(RowId trial, const std::string &note);
  /// Keeps samples that only watch for drift.
  void recordControl(RowId trial, const Measurement &samples);
  /// Gives each trial the time of its fresh samples, and names the winner.
  void recordFinals(const std::vector<std::pair<RowId, Measurement>> &finalists, RowId winner,
                    double copyRate);

private:
  template <typename... Values>
  SQLite::Statement prepare(const std::string &sql, const Values &...values);
  RowId addSamples(RowId trial, const char *phase, const Measurement &samples);
  void setWinner(RowId trial);
  void reviewWinner();

  Database &database;
  RowId run;
  RowId id = 0;
  std::string spaceDigest;
  std::string spaceFile;
  std::string extraPins;
  double validCount;
};

} // namespace tiletune::inline results
