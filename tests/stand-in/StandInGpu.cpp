#include "tests/stand-in/StandInGpu.h"

#include "core/Digest.h"
#include "core/process/Process.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <numeric>
#include <sstream>
#include <sys/stat.h>
#include <unistd.h>

namespace tiletune {
namespace {

std::string ptxOfCubin(const std::string &digest) {
  std::ostringstream ptx;
  ptx << std::ifstream(environmentVariable("TUNE_HOST_BUILDS").value_or(".") + "/" + digest)
             .rdbuf();
  return ptx.str();
}

} // namespace

StandInGpu &StandInGpu::instance() {
  static StandInGpu gpu;
  return gpu;
}

StandInGpu::StandInGpu() {
  std::istringstream words(environmentVariable("STAND_IN").value_or(""));
  for (std::string word; words >> word;)
    settings[word.substr(0, word.find('='))] = std::stol(word.substr(word.find('=') + 1));
}

StandInGpu::~StandInGpu() {
  for (const auto &[address, allocation] : allocations)
    std::free(hostPointer(address));
}

long StandInGpu::setting(const std::string &name, long fallback) const {
  return settings.contains(name) ? settings.at(name) : fallback;
}

CUresult StandInGpu::enter(const std::string &function, const std::string &detail) {
  if (const std::optional<std::string> log = environmentVariable("STAND_IN_LOG"))
    std::ofstream(*log, std::ios::app)
        << fmt::format("{} {} {} {}\n", getpid(), isHeld() ? "held" : "free", function, detail);
  return stickyError != CUDA_SUCCESS ? stickyError : static_cast<CUresult>(setting(function));
}

std::vector<CUdevice> StandInGpu::visible() const {
  std::vector<CUdevice> devices;
  std::istringstream chosen(environmentVariable("CUDA_VISIBLE_DEVICES").value_or(""));
  for (std::string word; std::getline(chosen, word, ',');)
    devices.push_back(std::stoi(word));
  if (devices.empty()) {
    devices.resize(setting("gpus", 1));
    std::iota(devices.begin(), devices.end(), 0);
  }
  // An invalid number ends the list.
  devices.erase(std::ranges::find(devices, -1), devices.end());
  return devices;
}

CUresult StandInGpu::find(CUdevice *device, int ordinal) const {
  if (ordinal >= std::ssize(visible()))
    return CUDA_ERROR_INVALID_DEVICE;
  *device = visible()[ordinal];
  return CUDA_SUCCESS;
}

CUresult StandInGpu::open(CUdevice device) {
  enter("opened", std::to_string(device));
  return device == setting("busy-gpu", -1) ? CUDA_ERROR_DEVICE_UNAVAILABLE : CUDA_SUCCESS;
}

std::size_t StandInGpu::freeBytes() const {
  std::size_t bytes = setting("memory", 1L << 32);
  for (const auto &[start, allocation] : allocations)
    bytes -= allocation.bytes;
  return bytes;
}

CUresult StandInGpu::allocate(CUdeviceptr *address, std::size_t bytes) {
  StandInContext &context = StandInContexts::requireCurrent();
  if (bytes == 0 || bytes > freeBytes())
    return bytes == 0 ? CUDA_ERROR_INVALID_VALUE : CUDA_ERROR_OUT_OF_MEMORY;
  *address = reinterpret_cast<CUdeviceptr>(std::aligned_alloc(256, (bytes + 255) / 256 * 256));
  allocations[*address] = {bytes, &context};
  return CUDA_SUCCESS;
}

CUresult StandInGpu::release(CUdeviceptr address) {
  requireNotHeld("freeing memory");
  for (StandInStream &stream : StandInContexts::requireCurrent().streams)
    stream.drain();
  if (allocations.erase(address) == 0)
    return CUDA_ERROR_INVALID_VALUE;
  std::free(hostPointer(address));
  return CUDA_SUCCESS;
}

const StandInAllocation &StandInGpu::owner(CUdeviceptr address, std::size_t bytes) const {
  if (auto found = allocations.upper_bound(address); found != allocations.begin()) {
    --found;
    if (address + bytes <= found->first + found->second.bytes)
      return found->second;
  }
  throw DriverError{CUDA_ERROR_INVALID_VALUE, "the range is not within one allocation"};
}

void StandInGpu::requireNotHeld(const std::string &what) const {
  if (isHeld())
    throw DriverError{CUDA_ERROR_ILLEGAL_STATE, what + " would wait for the held stream"};
}

void StandInGpu::admit(const StandInLaunch &launch) const {
  const StandInFunction &function = *launch.function;
  if (function.module->context != launch.stream->context)
    throw DriverError{CUDA_ERROR_INVALID_HANDLE, "the function is not of the current context"};
  if (std::cmp_greater(launch.sharedBytes, function.maxDynamicSharedBytes))
    throw DriverError{CUDA_ERROR_INVALID_VALUE,
                      "the function has not opted into so much dynamic shared memory"};
  if (!function.hasRun)
    requireNotHeld("the first launch of " + function.name + ", which loads it,");
}

CUresult StandInGpu::launch(const StandInLaunch &launch) {
  admit(launch);
  launch.function->hasRun = true;
  if (launch.function->isCandidate()) {
    if (const long error = setting("launch-error"))
      return static_cast<CUresult>(error);
    launchKernel(launch);
  } else if (launch.function->name.starts_with("tiletune_compare") ||
             !launch.function->name.starts_with("tiletune_")) {
    const bool faults = setting("blind") == 0 && !emulate(launch);
    launch.stream->enqueue(5, [=, this] {
      if (faults)
        stickyError = CUDA_ERROR_ILLEGAL_ADDRESS;
    });
  } else {
    launchTimerKernel(launch);
  }
  return CUDA_SUCCESS;
}

void StandInGpu::launchTimerKernel(const StandInLaunch &launch) {
  // Its mailbox: released, timedOut, cycles, nanoseconds.
  void *mailbox = hostPointer(*static_cast<CUdeviceptr *>(launch.parameters[0]));
  auto *words = static_cast<std::uint32_t *>(mailbox);
  auto *counters = static_cast<std::uint64_t *>(mailbox);
  if (launch.function->name == "tiletune_hold") {
    released = words;
    const bool givesUp = holds++ <= setting("give-up", -1);
    launch.stream->enqueue(500, [=] { words[1] = words[0] == 0 || givesUp ? 1 : 0; });
  } else if (launch.function->name == "tiletune_probe") {
    const bool isLow =
        probes++ <= setting("throttle", -1) || lastThreads == setting("slow-block", -1);
    const long megahertz = isLow ? 500 : setting("clock", 1000);
    launch.stream->enqueue(20, [=] {
      counters[1] = 20 * megahertz;
      counters[2] = 20'000;
    });
  } else {
    launch.stream->enqueue(2, [] {});
  }
}

/// Runs every block at once, on the emulator. Returns false if one of them faults.
bool StandInGpu::emulate(const StandInLaunch &call) {
  const std::string &code = call.function->module->code;
  const std::string name = digest({code});
  const std::pair key(name, static_cast<int>(capability(call.stream->context->device)));
  Launch launch{.function = call.function->name, .dynamicSharedBytes = call.sharedBytes};
  std::ranges::copy(call.grid, launch.grid.begin());
  std::ranges::copy(call.block, launch.block.begin());
  std::vector<Region> regions;
  regions.reserve(allocations.size());
  for (const auto &[start, allocation] : allocations)
    if (allocation.context->device == call.stream->context->device || setting("managed-memory"))
      regions.push_back({"an allocation", start, allocation.bytes});
  try {
    if (!programs.contains(key))
      programs.try_emplace(key, call.function->module->isCubin ? ptxOfCubin(name) : code,
                           key.second);
    EmulatedLaunch emulation(programs.at(key), launch, regions, call.parameters);
    AccessCounts unused;
    for (std::int64_t cluster = 0; cluster < emulation.clusters(); ++cluster)
      emulation.runCluster(cluster, setting("races") ? CheckLevel::Races : CheckLevel::Bounds,
                           unused);
    return true;
  } catch (const KernelFailure &failure) {
    if (setting("races"))
      fmt::print(stderr, "stand-in driver: {}\n", failure.what());
    return false;
  }
}

/// A single flipped bit might be within a tolerance, or in memory that nobody compares.
bool StandInGpu::emulateWrongly(const StandInLaunch &call) {
  std::map<std::byte *, std::vector<std::byte>> before;
  for (const auto &[start, allocation] : allocations) {
    auto *bytes = static_cast<std::byte *>(hostPointer(start));
    before[bytes].assign(bytes, bytes + allocation.bytes);
  }
  const bool ended = emulate(call);
  for (const auto &[bytes, old] : before)
    for (std::size_t i = 0; i < old.size(); ++i)
      if (bytes[i] != old[i])
        bytes[i] ^= std::byte{0x40};
  return ended;
}

void StandInGpu::strayFrom(const StandInLaunch &launch) {
  const StandInAllocation &first = owner(*static_cast<CUdeviceptr *>(launch.parameters[0]), 1);
  for (const auto &[start, allocation] : allocations)
    if (&allocation != &first && allocation.bytes == first.bytes)
      static_cast<std::byte *>(hostPointer(start))[allocation.bytes / 2] ^= std::byte{0x40};
}

/// A kernel is said to take 10 us plus 6400 over its threads. A fault shows when the stream gets
/// there.
void StandInGpu::launchKernel(const StandInLaunch &launch) {
  const long threads = long{launch.block[0]} * launch.block[1] * launch.block[2];
  lastThreads = threads;
  const bool planted = threads == setting("fault-block") ||
                       (threads == setting("fault-once") && mkdir("fault-has-happened", 0700) == 0);
  const bool faults =
      planted || !(threads == setting("wrong-block") ? emulateWrongly(launch) : emulate(launch));
  if (threads == setting("wild-block"))
    strayFrom(launch);
  launch.stream->enqueue(10 + (6400.0 / static_cast<double>(threads)), [=, this] {
    while (threads == setting("hang-block"))
      pause();
    if (faults)
      stickyError = CUDA_ERROR_ILLEGAL_ADDRESS;
  });
}

} // namespace tiletune
