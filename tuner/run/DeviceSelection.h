#pragma once

// From the options to workers.

#include "tuner/loop/EventSink.h"
#include "tuner/run/Options.h"
#include "tuner/workers/RunnerPool.h"

namespace tiletune::inline tuner_run {

/// For each runner, its GPU's place among those that it sees; 0 where there is none.
using GpuNumbers = std::vector<int>;

class DeviceSelection {
public:
  /// `check` is given if kernels are only verified. Throws InputError if the options contradict
  /// each other. `allBlocks` is as in TuneOptions.
  DeviceSelection(TunerOptions given, std::optional<CheckMode> check, EventSink &events,
                  bool allBlocks = false);

  const WorkerSettings &runnerSettings() const { return runners; }
  const WorkerSettings &compilerSettings() const { return compilers; }

  /// The runners that the options ask for, in groups of like devices. Throws InputError and
  /// EnvironmentError.
  std::vector<GpuNumbers> groupRunners() const;
  /// Starts runners on the target that the options name, or on its emulator. Throws
  /// EnvironmentError.
  std::unique_ptr<RunnerPool> startRunners(const GpuNumbers &gpus = {0}) const;
  /// What to generate code for, to run on `device`.
  Machine machineFor(const DeviceInfo &device) const;
  /// The same before any device has answered: the target and the architecture, if the options say.
  std::optional<Machine> knownMachine() const;
  /// Whether the CPU was taken only because no GPU answered.
  bool fellBackTo(const DeviceInfo &device) const;

private:
  bool wantsCpu() const;
  void openDevice(RunnerLink &runner, int gpu) const;

  TunerOptions options;
  std::optional<CheckMode> check;
  bool allBlocks;
  std::optional<Target> wanted;
  WorkerSettings runners;
  WorkerSettings compilers;
};

/// For reading a space that is the same on every target. It has all the limits that one may name.
Machine anyMachine();

/// Throws EnvironmentError if the driver cannot load what ptxas makes.
void requireCompatible(const DeviceInfo &device, const Toolchain &toolchain);

} // namespace tiletune::inline tuner_run
