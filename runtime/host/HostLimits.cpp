#include "runtime/host/HostLimits.h"

#include "core/Text.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <limits>
#include <sched.h>
#include <sstream>
#include <thread>
#include <vector>

namespace tiletune::inline runtime_host {
namespace {

namespace fs = std::filesystem;

/// The rest of the first line of `path` that starts with `prefix`.
std::string field(const fs::path &path, std::string_view prefix = "") {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);)
    if (line.starts_with(prefix))
      return line.substr(prefix.size());
  return "";
}

/// The number at the start of `text`; `fallback` if there is none, as in "max".
double number(const std::string &text, double fallback) {
  double value = 0;
  return std::istringstream(text) >> value ? value : fallback;
}

/// The process's version 2 control group and those above it, any of which may set a limit.
std::vector<fs::path> controlGroups() {
  std::vector<fs::path> groups = {"/sys/fs/cgroup"};
  for (const fs::path &part : fs::path(field("/proc/self/cgroup", "0::/")))
    groups.push_back(groups.back() / part);
  return groups;
}

constexpr double unlimited = std::numeric_limits<double>::infinity();

} // namespace

int availableThreads() {
  cpu_set_t mask;
  double threads = sched_getaffinity(0, sizeof mask, &mask) == 0
                       ? static_cast<double>(CPU_COUNT(&mask))
                       : std::thread::hardware_concurrency();
  for (const fs::path &group : controlGroups()) {
    double quota = 0;
    double period = 0;
    if (std::istringstream(field(group / "cpu.max")) >> quota >> period && period > 0)
      threads = std::min(threads, std::floor(quota / period));
  }
  return std::max(1, static_cast<int>(threads));
}

double availableMemory() {
  double bytes = 1024 * number(field("/proc/meminfo", "MemAvailable:"), unlimited);
  for (const fs::path &group : controlGroups())
    bytes = std::min(bytes, number(field(group / "memory.max"), unlimited) -
                                number(field(group / "memory.stat", "anon "), 0));
  return bytes;
}

std::int64_t lastLevelCacheBytes() {
  double kibibytes = 0;
  for (const char *index : {"index0", "index1", "index2", "index3"})
    kibibytes =
        std::max(kibibytes,
                 number(field(fs::path("/sys/devices/system/cpu/cpu0/cache") / index / "size"), 0));
  return static_cast<std::int64_t>(kibibytes > 0 ? kibibytes : 65536) * 1024;
}

std::string cpuModelName() {
  const std::string line = field("/proc/cpuinfo", "model name");
  return std::string(trim(line.substr(line.find(':') + 1)));
}

} // namespace tiletune::inline runtime_host
