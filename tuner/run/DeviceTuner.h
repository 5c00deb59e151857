#pragma once

#include "core/PayloadOutline.h"
#include "tuner/loop/LoopOptions.h"
#include "tuner/run/DeviceSelection.h"
#include "tuner/run/StudyKey.h"
#include "tuner/workers/CompilePool.h"

namespace tiletune::inline tuner_run {

struct RunRequest {
  const TunerOptions &tuner;
  const TuneOptions &tuning;
  std::optional<CheckMode> check; ///< Given if nothing is timed.
};

/// One search of one problem.
struct SearchTask {
  const SpaceFile &file;
  Bindings problem;
  Bindings set;
  Budget budget;
  EventSink &events;
  Database &database;
  RowId run = 0;
  /// If given, these are tried after the default, in place of a strategy's choices.
  std::optional<std::vector<Bindings>> only;
};

/// Tunes or checks a space's problems on one model of device.
class DeviceTuner {
public:
  /// Throws EnvironmentError if the compiler cannot build for the runners.
  DeviceTuner(const RunRequest &request, const SpaceFile &file, const DeviceSelection &devices,
              RunnerPool &runners, EventSink &events);

  Summary tune(const Bindings &bindings, Database &database, RowId run);

  // For a space whose groups are tuned apart.
  Summary search(const SearchTask &task);
  PayloadOutline outline(const SpaceFile &space, const Problem &problem);
  /// The trials that the database has for the one problem of `space`.
  std::size_t countStored(const SpaceFile &space, Database &database) const;
  const Machine &machine() const { return conditions.machine; }
  /// A clock that stands still while the run waits for a device.
  Seconds now() const { return steadyNow() - runners.waited(); }

private:
  void announceDevice(bool isFallback);
  std::map<std::string, Trial> findRuledOut(const SpaceFile &space, const Problem &problem,
                                            const Value::List &reference,
                                            const std::string &referenceDigest,
                                            Database &database) const;
  StrategyKind chooseStrategy(const SearchTask &task, const ValidSet &valid) const;
  LoopOptions describeLoop(const SearchTask &task, const Problem &problem, const ValidSet &valid,
                           StrategyKind strategy);
  void warnOfImpossibleRate(const Summary &summary);

  const RunRequest &request;
  const SpaceFile &file;
  RunnerPool &runners;
  EventSink &events;
  CompilePool compilers;
  Conditions conditions;
};

} // namespace tiletune::inline tuner_run
