#pragma once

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

/// Tunes or checks a space's problems on one model of device.
class DeviceTuner {
public:
  /// Throws EnvironmentError if the compiler cannot build for the runners.
  DeviceTuner(const RunRequest &request, const SpaceFile &file, const DeviceSelection &devices,
              RunnerPool &runners, EventSink &events);

  Summary tune(const Bindings &bindings, Database &database, RowId run);

private:
  void announceDevice(bool isFallback);
  std::optional<Config> chooseDefault(const Problem &problem, const ValidSet &valid);
  std::map<std::string, Trial> findRuledOut(const Problem &problem, const Value::List &reference,
                                            const std::string &referenceDigest,
                                            Database &database) const;
  StrategyKind chooseStrategy(const ValidSet &valid) const;
  LoopOptions describeLoop(const Problem &problem, const ValidSet &valid, StrategyKind strategy);
  void warnOfImpossibleRate(const Summary &summary);

  const RunRequest &request;
  const SpaceFile &file;
  RunnerPool &runners;
  EventSink &events;
  CompilePool compilers;
  Conditions conditions;
};

} // namespace tiletune::inline tuner_run
