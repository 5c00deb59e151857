#pragma once

#include "tuner/run/DeviceSelection.h"
#include "tuner/run/StudyKey.h"
#include "tuner/workers/CompilePool.h"

namespace tiletune {

/// The options that need parsing, which comes before any worker is started.
struct TuningRequest {
  Budget budget;
  Bindings settings;
  Shard shard;
};

/// Tunes or checks a space's problems on one kind of device.
class DeviceTuner {
public:
  /// Throws EnvironmentError if the compiler cannot build for the runners.
  DeviceTuner(const Options &options, const TuningRequest &request, const SpaceFile &file,
              const Workers &workers, std::unique_ptr<RunnerPool> started, Console &console);

  Summary tune(const Bindings &bindings, Database &database, RowId run);
  const RunnerPool &runnerPool() const { return *runners; }

private:
  void describeMachine();
  std::optional<Config> chooseDefault(const Problem &problem, const ValidSet &valid);
  std::map<std::string, Trial> findRuledOut(const Problem &problem, const Value::List &reference,
                                            Database &database) const;
  std::string chooseStrategy(const ValidSet &valid) const;
  LoopOptions describeLoop(const Problem &problem, const ValidSet &valid,
                           const std::string &strategy, const Value::List &reference,
                           Database &database);
  void warnOfImpossibleRate(const Summary &summary);

  const Options &options;
  const TuningRequest &request;
  const SpaceFile &file;
  Console &console;
  std::unique_ptr<RunnerPool> runners;
  CompilePool pool;
  Conditions conditions;
};

} // namespace tiletune
