#include "tuner/cli/Devices.h"

#include "core/Error.h"

#include <fmt/format.h>

namespace tiletune {

OpenedDevice openDevice(const Options &options, Console &console) {
  const auto open = [&](Target target, const std::string &emulatedArch = "") {
    return std::make_unique<RunnerLink>(
        workerCommand("tune-run"),
        OpenDevice{target, options.threads, cacheModeOf(options), !options.checkOnly, emulatedArch},
        Seconds(options.timeout), [&console](const std::string &text) { console.warn(text); });
  };
  const bool gpuArch = options.arch.starts_with("sm_");
  if (!options.arch.empty() && options.target == (gpuArch ? "cpu" : "cuda"))
    throw InputError(fmt::format("--arch {} is not for --target {}", options.arch, options.target));
  if (options.target == "cpu" || (!options.arch.empty() && !gpuArch))
    return {open(Target::Cpu)};
  if (options.checkOnly && gpuArch)
    return {open(Target::Cuda, options.arch)};
  try {
    std::unique_ptr<RunnerLink> gpu = open(Target::Cuda);
    return {options.checkOnly ? open(Target::Cuda, gpu->device().machine.arch) : std::move(gpu)};
  } catch (const EnvironmentError &error) {
    if (options.checkOnly && options.target == "cuda")
      return {open(Target::Cuda, "sm_90")};
    if (options.target == "cuda" || gpuArch)
      throw EnvironmentError(fmt::format(
          "timing CUDA kernels needs a GPU: {}\n`tune check` verifies them without one, and "
          "--target cpu tunes for this machine",
          error.what()));
    return {open(Target::Cpu), true};
  }
}

void requireCompatible(const DeviceInfo &device, const Toolchain &toolchain) {
  if (toolchain.cudaVersion / 1000 > device.cudaVersion / 1000)
    throw EnvironmentError(fmt::format(
        "{} is of CUDA {}, but the driver is {}; update the driver, or set TUNE_PTXAS to a ptxas "
        "of CUDA {}",
        toolchain.ptxasPath, toolchain.cudaVersion / 1000, device.driver,
        device.cudaVersion / 1000));
}

} // namespace tiletune
