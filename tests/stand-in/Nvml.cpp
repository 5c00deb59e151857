// A stand-in libnvidia-ml.so.1 for the stand-in driver's GPUs. It reads these settings from
// $STAND_IN:
//   nvmlInit=N         starting NVML returns this error
//   processes=N        so many compute processes use the GPU, in place of one
//   clock-reasons=N    the bits that say why the clock is held down
//   power-limit=N      the watts allowed, in place of the default 700

#include <cstdlib>
#include <regex>
#include <string>

namespace {

constexpr int notFound = 6;

unsigned setting(const std::string &name, unsigned fallback) {
  const char *words = std::getenv("STAND_IN");
  std::cmatch match;
  return words && std::regex_search(words, match, std::regex("(?:^| )" + name + R"(=(\d+))"))
             ? std::stoul(match[1])
             : fallback;
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int nvmlInit_v2() { return static_cast<int>(setting("nvmlInit", 0)); }

int nvmlDeviceGetHandleByUUID(const char *uuid, void **device) {
  static char gpu;
  *device = &gpu;
  return std::regex_match(uuid, std::regex("GPU-[0-9a-f]{2}0{6}(-0{4}){3}-0{12}")) ? 0 : notFound;
}

int nvmlDeviceGetComputeRunningProcesses_v3(void *, unsigned *count, void *) {
  *count = setting("processes", 1);
  return 0;
}

int nvmlDeviceGetCurrentClocksThrottleReasons(void *, unsigned long long *reasons) {
  *reasons = setting("clock-reasons", 0);
  return 0;
}

int nvmlDeviceGetEnforcedPowerLimit(void *, unsigned *milliwatts) {
  *milliwatts = 1000 * setting("power-limit", 700);
  return 0;
}

int nvmlDeviceGetPowerManagementDefaultLimit(void *, unsigned *milliwatts) {
  *milliwatts = 700'000;
  return 0;
}
}
// NOLINTEND(readability-identifier-naming)
