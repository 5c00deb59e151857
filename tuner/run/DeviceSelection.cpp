#include "tuner/run/DeviceSelection.h"

#include "core/Error.h"
#include "core/TargetTable.h"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <numeric>

namespace tiletune::inline tuner_run {
namespace {

std::vector<std::string> listGpus(const WorkerSettings &settings) {
  std::vector<std::string> names;
  const RunnerPool probe(settings, 1,
                         [&](RunnerLink &runner, std::size_t) { names = runner.listGpus(); });
  return names;
}

void requireExitStatuses() {
  struct sigaction action = {};
  sigaction(SIGCHLD, nullptr, &action);
  if (action.sa_handler == SIG_IGN || (action.sa_flags & SA_NOCLDWAIT) != 0)
    throw EnvironmentError("this process ignores SIGCHLD, so it cannot learn how a worker ended");
}

Target firstGpuTarget() { return std::ranges::find_if(allTargets(), &TargetInfo::isGpu)->target; }

} // namespace

DeviceSelection::DeviceSelection(TunerOptions given, std::optional<CheckMode> check,
                                 EventSink &events, bool allBlocks)
    : options(std::move(given)), check(check), allBlocks(allBlocks),
      wanted(options.arch.empty() ? options.target : targetOfArch(options.arch)),
      runners{.timeout = options.timeout,
              .say = std::bind_front(&EventSink::say, &events),
              .warn = std::bind_front(&EventSink::warnOnce, &events)},
      compilers(runners) {
  requireExitStatuses();
  if (options.target && options.target != wanted)
    throw InputError(
        fmt::format("--arch {} is not for --target {}", options.arch, nameOf(*options.target)));
  if (wantsCpu() && options.gpus)
    throw InputError("--devices names GPUs, and is not for the CPU; --runners with --launcher "
                     "uses several machines");
  if (wantsCpu() && check.value_or(CheckMode::Emulator) != CheckMode::Emulator)
    throw InputError("--on-gpu and --profile are for CUDA, not for the CPU");
  runners.command.launcher = options.launcher;
  compilers.command.launcher = options.compileLauncher;
  const bool allHere = options.launcher.empty() && options.compileLauncher.empty();
  for (WorkerCommand *command : {&runners.command, &compilers.command})
    if (command->isRemote() || allHere)
      command->folder = options.workerFolder;
}

bool DeviceSelection::wantsCpu() const { return wanted && !infoOf(*wanted).isGpu; }

bool DeviceSelection::fellBackTo(const DeviceInfo &device) const {
  return !wanted && !infoOf(device.machine.target).isGpu;
}

Machine DeviceSelection::machineFor(const DeviceInfo &device) const {
  if (options.arch.empty() || options.arch == device.machine.arch)
    return device.machine;
  return {device.machine.target, options.arch, device.machine.triple};
}

std::optional<Machine> DeviceSelection::knownMachine() const {
  return wanted ? std::optional(Machine{*wanted, options.arch}) : std::nullopt;
}

Machine anyMachine() { return {firstGpuTarget()}; }

std::vector<GpuNumbers> DeviceSelection::groupRunners() const {
  if (!options.gpus) {
    if (options.runners > 1 && options.launcher.empty() && !check)
      runners.warn("without --launcher the runners share one device, and gain nothing; --devices "
                   "uses several GPUs here");
    return {GpuNumbers(std::max<std::size_t>(1, options.runners))};
  }
  GpuNumbers gpus = *options.gpus;
  for (const int gpu : gpus)
    if (std::ranges::count(gpus, gpu) > 1)
      throw InputError(fmt::format("--devices names GPU {} twice", gpu));
  const std::vector<std::string> names = listGpus(runners);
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
    if (gpu < 0 || gpu >= std::ssize(names))
      throw InputError(fmt::format("--devices: there is no GPU {}. The numbers count from 0 among "
                                   "the {} that CUDA_VISIBLE_DEVICES leaves visible",
                                   gpu, names.size()));
    const auto group = std::ranges::find_if(
        groups, [&](const GpuNumbers &others) { return names[others[0]] == names[gpu]; });
    (group == groups.end() ? groups.emplace_back() : *group).push_back(gpu);
  }
  return groups;
}

void DeviceSelection::openDevice(RunnerLink &runner, int gpu) const {
  const auto open = [&](Target target, std::string_view emulatedArch = "") {
    runner.open({target, options.threads, options.cache, !check, std::string(emulatedArch), gpu,
                 check == CheckMode::Profile, allBlocks});
  };
  const Target target = wanted.value_or(firstGpuTarget());
  const bool emulates = check == CheckMode::Emulator;
  if (wantsCpu() || (emulates && !options.arch.empty())) {
    open(target, wantsCpu() ? "" : options.arch);
    return;
  }
  try {
    open(target);
    if (emulates)
      open(target, runner.device().machine.arch);
  } catch (const EnvironmentError &error) {
    if (options.gpus)
      throw EnvironmentError(fmt::format("--devices: GPU {}: {}", gpu, error.what()));
    if (check && !emulates)
      throw EnvironmentError(fmt::format("--on-gpu and --profile need a GPU: {}\nwithout them, "
                                         "`tune check` verifies on the emulator",
                                         error.what()));
    if (wanted && !emulates)
      throw EnvironmentError(fmt::format(
          "timing CUDA kernels needs a GPU: {}\n`tune check` verifies them without one, and "
          "--target cpu tunes for this machine",
          error.what()));
    open(wanted.value_or(Target::Cpu), wanted ? infoOf(target).defaultArch : "");
  }
}

std::unique_ptr<RunnerPool> DeviceSelection::startRunners(const GpuNumbers &gpus) const {
  return std::make_unique<RunnerPool>(
      runners, gpus.size(),
      [self = *this, gpus](RunnerLink &runner, std::size_t slot) {
        self.openDevice(runner, gpus[slot]);
      },
      !check);
}

void requireCompatible(const DeviceInfo &device, const Toolchain &toolchain) {
  if (!device.isEmulated && toolchain.cudaVersion / 1000 > device.cudaVersion / 1000)
    throw EnvironmentError(fmt::format(
        "{} is of CUDA {}, but the driver is {}; update the driver, or set TUNE_PTXAS to a ptxas "
        "of CUDA {}",
        toolchain.ptxasPath, toolchain.cudaVersion / 1000, device.driver,
        device.cudaVersion / 1000));
}

} // namespace tiletune::inline tuner_run
