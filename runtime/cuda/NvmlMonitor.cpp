#include "runtime/cuda/NvmlMonitor.h"

#include <fmt/format.h>

#include <dlfcn.h>
#include <span>

namespace tiletune::inline runtime_cuda {
namespace {

// These values are those of nvml.h, which most Toolkit installations lack.
constexpr int success = 0;
constexpr int insufficientSize = 7;
constexpr int functionNotFound = 13;
constexpr unsigned long long powerCap = 0x4;
constexpr unsigned long long hardwareSlowdown = 0x8 | 0x80;
constexpr unsigned long long thermalSlowdown = 0x20 | 0x40;

struct ProcessInfo {
  unsigned pid;
  unsigned long long usedMemory;
  unsigned gpuInstance;
  unsigned computeInstance;
};

} // namespace

template <typename... Arguments>
int NvmlMonitor::call(const char *name, Arguments... arguments) const {
  auto *function = reinterpret_cast<int (*)(Arguments...)>(dlsym(library, name));
  return function ? function(arguments...) : functionNotFound;
}

NvmlMonitor::NvmlMonitor(const std::array<std::uint8_t, 16> &uuid)
    : library(dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL)) {
  if (!library || call("nvmlInit_v2") != success)
    return;
  const auto part = [&](std::size_t first, std::size_t count) {
    return fmt::format("{:02x}", fmt::join(std::span(uuid).subspan(first, count), ""));
  };
  // NVML numbers the GPUs in its own order, and ignores CUDA_VISIBLE_DEVICES.
  for (const char *kind : {"GPU", "MIG"}) {
    const std::string name = fmt::format("{}-{}-{}-{}-{}-{}", kind, part(0, 4), part(4, 2),
                                         part(6, 2), part(8, 2), part(10, 6));
    if (void *found = nullptr; call("nvmlDeviceGetHandleByUUID", name.c_str(), &found) == success) {
      device = found;
      return;
    }
  }
}

unsigned NvmlMonitor::countProcesses(const char *query) const {
  std::array<ProcessInfo, 32> processes{};
  unsigned count = processes.size();
  const int status = call(query, device, &count, processes.data());
  return status == success || status == insufficientSize ? count : 0;
}

std::vector<std::string> NvmlMonitor::disturbances() const {
  std::vector<std::string> found;
  if (!device)
    return found;
  // In a container the process ids are the host's, so this process is allowed for by counting.
  if (countProcesses("nvmlDeviceGetComputeRunningProcesses_v3") > 1 ||
      countProcesses("nvmlDeviceGetMPSComputeRunningProcesses_v3") > 1)
    found.emplace_back("another process is using the GPU, which can slow the kernels that are "
                       "timed; nvidia-smi lists it");
  if (countProcesses("nvmlDeviceGetGraphicsRunningProcesses_v3") > 0)
    found.emplace_back("a graphics program is using the GPU, which can slow the kernels that are "
                       "timed; nvidia-smi lists it");

  unsigned long long reasons = 0;
  if (call("nvmlDeviceGetCurrentClocksEventReasons", device, &reasons) != success)
    call("nvmlDeviceGetCurrentClocksThrottleReasons", device, &reasons);
  for (const auto &[bits, cause] : {std::pair(powerCap, "its power cap"),
                                    {thermalSlowdown, "its temperature"},
                                    {hardwareSlowdown, "a hardware slowdown"}})
    if ((reasons & bits) != 0)
      found.push_back(fmt::format("the GPU is throttled by {}; each trial's clock_mhz shows the "
                                  "clock at which it was timed",
                                  cause));

  unsigned limit = 0;
  unsigned usual = 0;
  if (call("nvmlDeviceGetEnforcedPowerLimit", device, &limit) == success &&
      call("nvmlDeviceGetPowerManagementDefaultLimit", device, &usual) == success && limit < usual)
    found.push_back(fmt::format("the GPU's power is capped at {} W, below its default of {} W, so "
                                "other GPUs of this model may be faster",
                                limit / 1000, usual / 1000));
  return found;
}

} // namespace tiletune::inline runtime_cuda
