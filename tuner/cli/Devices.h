#pragma once

#include "tuner/cli/Console.h"
#include "tuner/cli/Options.h"
#include "tuner/workers/RunnerLink.h"

namespace tiletune {

struct OpenedDevice {
  std::unique_ptr<RunnerLink> runner;
  bool fellBack = false; ///< --target auto found no GPU.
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
