#include "tuner/run/DeviceSelection.h"

#include "core/Error.h"
#include "core/Text.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <regex>
#include <sstream>
#include <sys/resource.h>

namespace tiletune {
namespace {

/// Each worker takes three, and the usual limit is 1024.
void allowManyDescriptors() {
  rlimit limit = {};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
    return;
  limit.rlim_cur = std::max(limit.rlim_cur, std::min<rlim_t>(limit.rlim_max, 8192));
  setrlimit(RLIMIT_NOFILE, &limit);
}

/// Empty for "all".
GpuNumbers parseDevices(const std::string &text) {
  if (text == "all")
    return {};
  GpuNumbers gpus;
  std::istringstream words(text + ",");
  for (std::string word; std::getline(words, word, ',');) {
    if (word = trim(word); word.size() > 4 || !std::regex_match(word, std::regex(R"(\d+)")))
      throw InputError(fmt::format("--devices: expected `all`, or numbers such as 0,1, not '{}'",
                                   abbreviate(text, 40)));
    if (std::ranges::count(gpus, std::stoi(word)) > 0)
      throw InputError(fmt::format("--devices names GPU {} twice", word));
    gpus.push_back(std::stoi(word));
  }
  return gpus;
}

std::vector<std::string> listGpus(const WorkerSettings &settings) {
  std::vector<std::string> names;
  const RunnerPool probe(settings, 1,
                         [&](RunnerLink &runner, std::size_t) { names = runner.listGpus(); });
  return names;
}

bool hasGpuArch(const Options &options) { return options.arch.starts_with("sm_"); }

bool wantsCpu(const Options &options) {
  return options.target == "cpu" || (!options.arch.empty() && !hasGpuArch(options));
}

void openDevice(const Options &options, RunnerLink &runner, int gpu) {
  const auto open = [&](Target target, const std::string &emulatedArch = "") {
    runner.open({target, options.threads, cacheModeOf(options), !options.checkOnly, emulatedArch,
                 gpu, options.profile});
  };
  const bool emulates = options.checkOnly && !options.onGpu;
  if (wantsCpu(options) || (emulates && hasGpuArch(options))) {
    open(wantsCpu(options) ? Target::Cpu : Target::Cuda, hasGpuArch(options) ? options.arch : "");
    return;
  }
  try {
    open(Target::Cuda);
    if (emulates)
      open(Target::Cuda, runner.device().machine.arch);
  } catch (const EnvironmentError &error) {
    if (options.devices)
      throw EnvironmentError(fmt::format("--devices: GPU {}: {}", gpu, error.what()));
    if (options.onGpu)
      throw EnvironmentError(fmt::format("--on-gpu and --profile need a GPU: {}\nwithout them, "
                                         "`tune check` verifies on the emulator",
                                         error.what()));
    if (options.checkOnly && options.target == "cuda")
      open(Target::Cuda, "sm_90");
    else if (options.target == "cuda" || hasGpuArch(options))
      throw EnvironmentError(fmt::format(
          "timing CUDA kernels needs a GPU: {}\n`tune check` verifies them without one, and "
          "--target cpu tunes for this machine",
          error.what()));
    else
      open(Target::Cpu);
  }
}

} // namespace

Workers::Workers(const Options &options, Console &console)
    : runners{.timeout = Seconds(options.timeout),
              .say = [&console](const std::string &text) { console.say(text); },
              .warn = [&console](const std::string &text) { console.warn(text); }},
      compilers(runners) {
  const bool allHere = !options.launcher && !options.compileLauncher;
  if (options.launcher)
    runners.command.launcher = splitWords(*options.launcher, "--launcher");
  if (options.compileLauncher)
    compilers.command.launcher = splitWords(*options.compileLauncher, "--compile-launcher");
  for (WorkerCommand *command : {&runners.command, &compilers.command})
    if (command->isRemote() || allHere)
      command->folder = options.workerDir;
  allowManyDescriptors();
}

std::vector<GpuNumbers> groupRunners(const Options &options, const WorkerSettings &settings) {
  if (!options.devices) {
    if (options.runners > 1 && !options.launcher && !options.checkOnly)
      settings.warn("without --launcher the runners share one device, and gain nothing; --devices "
                    "uses several GPUs here");
    return {GpuNumbers(std::max<std::size_t>(1, options.runners))};
  }
  GpuNumbers gpus = parseDevices(*options.devices);
  if (wantsCpu(options))
    throw InputError("--devices names GPUs, and is not for the CPU; --runners with --launcher "
                     "uses several machines");
  const std::vector<std::string> names = listGpus(settings);
  if (gpus.empty()) {
    gpus.resize(names.size());
    std::iota(gpus.begin(), gpus.end(), 0);
  }
  if (options.runners != 0 && options.runners != gpus.size())
    throw InputError(fmt::format("--devices starts a runner for each of {} GPUs, but --runners is "
                                 "{}; leave one of them out",
                                 gpus.size(), options.runners));
  std::vector<GpuNumbers> groups;
  for (const int gpu : gpus) {
    if (gpu >= std::ssize(names))
      throw InputError(fmt::format("--devices: there is no GPU {}. The numbers count from 0 among "
                                   "the {} that CUDA_VISIBLE_DEVICES leaves visible",
                                   gpu, names.size()));
    const auto group = std::ranges::find_if(
        groups, [&](const GpuNumbers &others) { return names[others[0]] == names[gpu]; });
    (group == groups.end() ? groups.emplace_back() : *group).push_back(gpu);
  }
  return groups;
}

std::unique_ptr<RunnerPool> startRunners(const Options &options, const WorkerSettings &settings,
                                         const GpuNumbers &gpuNumbers) {
  if (!options.arch.empty() && options.target == (hasGpuArch(options) ? "cpu" : "cuda"))
    throw InputError(fmt::format("--arch {} is not for --target {}", options.arch, options.target));
  if (options.onGpu && wantsCpu(options))
    throw InputError("--on-gpu and --profile are for CUDA, not for the CPU");
  return std::make_unique<RunnerPool>(
      settings, gpuNumbers.size(),
      [options, gpuNumbers](RunnerLink &runner, std::size_t slot) {
        openDevice(options, runner, gpuNumbers[slot]);
      },
      !options.checkOnly);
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
