#include "runtime/Runner.h"

#include "core/Error.h"
#include "core/Statistics.h"
#include "core/TargetTable.h"
#include "runtime/cpu/CpuDevice.h"
#include "runtime/cuda/CudaDevice.h"
#include "runtime/emulator/EmulatedDevice.h"
#include "runtime/limits/Limits.h"
#include "runtime/verify/Tolerances.h"

#include <fmt/format.h>

#include <algorithm>
#include <sys/utsname.h>
#include <thread>
#include <utility>

namespace tiletune::inline runtime {
namespace {

struct DeviceOpener {
  Target target;
  std::unique_ptr<Device> (*open)(const OpenDevice &);
};

constexpr auto deviceOpeners = std::to_array<DeviceOpener>({
    {Target::Cpu, [](const OpenDevice &request) { return openCpuDevice(request.threads); }},
    {Target::Cuda, [](const OpenDevice &request) { return openCudaDevice(request.gpu); }},
});

std::unique_ptr<Device> openDevice(const OpenDevice &request) {
  const auto *opener = std::ranges::find(deviceOpeners, request.target, &DeviceOpener::target);
  if (opener == deviceOpeners.end())
    throw EnvironmentError("a runner was asked for a target that it has no device for");
  return opener->open(request);
}

} // namespace

using namespace std::chrono_literals;

Message Runner::handle(const Message &request, const Notify &notifyParent) {
  notify = notifyParent;
  progress = {};
  clocks.clear();
  try {
    return dispatch(request);
  } catch (const KernelFailure &failure) {
    return Failure{failure.status, failure.stage ? failure.stage : progress.stage, failure.what()};
  } catch (const DeviceFailure &failure) {
    return DeviceLost{failure.what()};
  }
}

Message Runner::dispatch(const Message &request) {
  if (const auto *opening = std::get_if<OpenDevice>(&request))
    return open(*opening);
  if (std::holds_alternative<ListGpus>(request))
    return GpuList{listCudaDevices()};
  if (!device)
    throw EnvironmentError("a runner got work before it had a device");
  if (const auto *locking = std::get_if<LockDevice>(&request)) {
    if (!lock)
      lock.emplace(device->identity(), locking->shared, [&] { notify(Progress{"waiting"}); });
    return Done{};
  }
  if (std::holds_alternative<UnlockDevice>(request)) {
    lock.reset();
    return Done{};
  }
  if (const auto *problem = std::get_if<Prepare>(&request))
    return prepare(*problem);
  if (const auto *limits = std::get_if<MeasureLimits>(&request))
    return measureLimits(*device, *limits, cache, [this] { report("limits", 0); });
  if (!verifier)
    throw EnvironmentError("a runner got a kernel before it had a problem");
  if (const auto *candidate = std::get_if<Measure>(&request))
    return measure(*candidate);
  return retime(std::get<Retime>(request));
}

DeviceInfo Runner::open(const OpenDevice &request) {
  verifier.reset();
  cache = request.cache;
  timing = request.timing;
  profiled = request.profiled;
  device = request.emulatedArch.empty()
               ? openDevice(request)
               : openEmulatedDevice(request.emulatedArch, request.allBlocks,
                                    [this] { report("verify", progress.index); });
  host = infoOf(request.target).isGpu ? openCpuDevice(0) : nullptr;
  DeviceInfo info = device->info();
  info.host = (host ? host : device)->info().machine;
  utsname system = {};
  uname(&system);
  info.hostName = system.nodename;
  return info;
}

Prepared Runner::prepare(Prepare request) {
  verifier.reset();
  if (infoOf(device->info().machine.target).isGpu)
    allowForTensorCores(request.signature.arithmetic);
  else
    request.signature.arithmetic.truncationError = request.signature.arithmetic.weightError = 0;
  report("reference", 0);
  Reference reference = computeReference(request, host ? *host : *device, notify);
  Prepared prepared{
      .bytes = reference.traffic, .gaps = reference.gaps, .minimum = reference.minimum};

  prepared.floor = timing ? warmUp() : Micros();
  report("upload", 0);
  verifier = std::make_unique<Verifier>(*device, std::move(reference), !profiled,
                                        [this](const std::string &text) { notify(Warning{text}); });
  if (request.comparison && !profiled)
    verifier->compareOnDevice(*request.comparison);
  return prepared;
}

/// An idle device runs slowly at first, which would count against the first candidates.
Micros Runner::warmUp() {
  report("warm-up", 0);
  const std::unique_ptr<Runnable> nothing = device->loadNothing();
  for (const Seconds end = steadyNow() + 50ms; steadyNow() < end;)
    nothing->run();
  return estimate(screen(samplerFor(*nothing, 0), std::nullopt, steadyNow).samples).median;
}

Message Runner::measure(const Measure &request) {
  const VerifiedKernel kernel = verify(request.kernel, 0, request.verifiesFully);
  if (!timing || !request.timing)
    return kernel.runnable->findings();
  Measurement measurement = screen(samplerFor(*kernel.runnable, 0), request.best, steadyNow);
  measurement.clockMhz = medianClock(0);
  reportDisturbances();
  return measurement;
}

Retimed Runner::retime(const Retime &request) {
  std::vector<VerifiedKernel> kernels;
  std::vector<Sampler> samplers;
  for (const Kernel &kernel : request.kernels) {
    const auto index = static_cast<int>(kernels.size());
    kernels.push_back(verify(kernel, index, /*fully=*/false));
    samplers.push_back(samplerFor(*kernels.back().runnable, index));
  }
  const auto half = static_cast<std::size_t>(request.copyBytes / 2);
  const auto allocate = [&] {
    std::unique_ptr<Memory> memory = device->allocate(half);
    return memory || !verifier->makeRoom() ? std::move(memory) : device->allocate(half);
  };
  const std::unique_ptr<Memory> from = half > 0 ? allocate() : nullptr;
  const std::unique_ptr<Memory> to = from ? allocate() : nullptr;
  std::unique_ptr<Runnable> copy;
  if (to) {
    const auto index = static_cast<int>(kernels.size());
    report("time", index);
    from->fill(0, half, std::byte{0x5a});
    copy = device->loadCopy(to->address(), from->address(), half);
    copy->run();
    samplers.push_back(samplerFor(*copy, index));
  }
  Retimed result{interleave(samplers, request.allowance, request.seed, steadyNow)};
  for (int index = 0; Measurement &measurement : result.kernels)
    measurement.clockMhz = medianClock(index++);
  reportDisturbances();
  if (copy) {
    result.copy = std::move(result.kernels.back());
    result.kernels.pop_back();
  }
  return result;
}

VerifiedKernel Runner::verify(const Kernel &kernel, int index, bool fully) {
  report("load", index);
  return verifier->verify(kernel, fully, [&] { report("verify", index); });
}

Sampler Runner::samplerFor(Runnable &runnable, int index) {
  return [this, &runnable, index] {
    for (int attempt = 1; attempt <= 10; ++attempt) {
      report("time", index);
      // Whatever ran in between has taken this kernel's data out of the caches.
      const bool displaced = std::exchange(lastSampled, &runnable) != &runnable;
      if (verifier) {
        for (int runs = cache == CacheMode::Warm && displaced ? 2 : 0; runs > 0; --runs) {
          verifier->restore();
          runnable.run();
        }
        verifier->restore();
      }
      if (const std::optional<Micros> time = runnable.time(cache)) {
        clocks[index].push_back(runnable.clockMhz());
        return *time;
      }
      notify(Warning{"the device was throttled or disturbed; such samples are taken again"});
      std::this_thread::sleep_for(attempt * 50ms);
    }
    throw EnvironmentError(device->info().name + " gave ten samples in a row that had to be "
                                                 "discarded; unset CUDA_LAUNCH_BLOCKING, and under "
                                                 "a profiler use `tune check --profile`");
  };
}

double Runner::medianClock(int index) {
  std::vector<double> &samples = clocks.at(index);
  const auto middle = samples.begin() + (std::ssize(samples) / 2);
  std::ranges::nth_element(samples, middle);
  const double median = std::round(*middle);
  lowestClock = std::min(lowestClock, median);
  highestClock = std::max(highestClock, median);
  return median;
}

/// Asking the device takes milliseconds, so it is asked once a second.
void Runner::reportDisturbances() {
  if (lowestClock < 0.9 * highestClock)
    notify(Warning{fmt::format("the SM clock has varied from {} to {} MHz between candidates, so "
                               "only the finalists' times compare fairly",
                               std::exchange(lowestClock, highestClock), highestClock)});
  if (steadyNow() < nextDisturbanceCheck)
    return;
  for (std::string &text : device->disturbances())
    notify(Warning{std::move(text)});
  nextDisturbanceCheck = steadyNow() + 1s;
}

/// Each report restarts the parent's deadline, but also wakes the parent, so repeats are
/// rate-limited.
void Runner::report(const char *stage, int index) {
  if (progress.stage == stage && progress.index == index && steadyNow() < lastReport + 20ms)
    return;
  progress = {stage, index};
  lastReport = steadyNow();
  notify(progress);
}

} // namespace tiletune::inline runtime
