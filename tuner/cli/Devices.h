#pragma once

#include "tuner/cli/Console.h"
#include "tuner/cli/Options.h"
#include "tuner/workers/RunnerLink.h"

namespace tiletune {

struct OpenedDevice {
  std::unique_ptr<RunnerLink> runner;
  std::string whyNotCuda; ///< Set if --target auto fell back to the CPU.
};

/// Opens the device that the options name; in a check for CUDA, the emulator. Throws
/// EnvironmentError.
OpenedDevice openDevice(const Options &options, Console &console);

inline CacheMode cacheModeOf(const Options &options) {
  return options.cache == "warm" ? CacheMode::Warm : CacheMode::Cold;
}

/// Throws EnvironmentError if the driver cannot load what ptxas makes.
void requireCompatible(const DeviceInfo &device, const Toolchain &toolchain);

} // namespace tiletune
