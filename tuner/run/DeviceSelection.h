#pragma once

// From the options to workers.

#include "tuner/cli/Options.h"
#include "tuner/cli/output/Console.h"
#include "tuner/workers/RunnerPool.h"

namespace tiletune {

/// Where the options put each kind of worker.
struct Workers {
  /// Throws InputError for a launcher that cannot be split into words.
  Workers(const Options &options, Console &console);

  WorkerSettings runners;
  WorkerSettings compilers;
};

/// For each runner, its GPU's place among those that it sees; 0 where there is none.
using GpuNumbers = std::vector<int>;

/// The runners that --devices or --runners asks for, in groups of like devices. Throws InputError,
/// and EnvironmentError.
std::vector<GpuNumbers> groupRunners(const Options &options, const WorkerSettings &settings);

/// Starts runners on the target that the options name; in a check for CUDA, on the emulator.
/// Throws EnvironmentError.
std::unique_ptr<RunnerPool> startRunners(const Options &options, const WorkerSettings &settings,
                                         const GpuNumbers &gpuNumbers = {0});

/// Whether --target auto has found no GPU.
inline bool fellBack(const Options &options, const DeviceInfo &device) {
  return options.target == "auto" && options.arch.empty() && device.machine.target == Target::Cpu;
}

inline CacheMode cacheModeOf(const Options &options) {
  return options.cache == "warm" ? CacheMode::Warm : CacheMode::Cold;
}

/// Throws EnvironmentError if the driver cannot load what ptxas makes.
void requireCompatible(const DeviceInfo &device, const Toolchain &toolchain);

} // namespace tiletune
