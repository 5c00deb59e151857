#include "core/LaunchMetrics.h"

#include <algorithm>

namespace tiletune::inline core {
namespace {

std::int64_t product(const Dim3 &sizes) { return sizes[0] * sizes[1] * sizes[2]; }

/// The threads that fit on one multiprocessor.
std::int64_t residentThreads(const Launch &launch, const GpuInfo &gpu) {
  const std::int64_t threads = product(launch.block);
  const std::int64_t shared = launch.staticSharedBytes + launch.dynamicSharedBytes;
  return threads * std::min({gpu.maxThreadsPerSm / threads,
                             gpu.registersPerSm / (threads * std::max(launch.registers, 1)),
                             gpu.sharedBytesPerSm / std::max<std::int64_t>(shared, 1)});
}

} // namespace

CodeMetrics metricsOf(const std::vector<Launch> &launches, const GpuInfo &gpu) {
  CodeMetrics metrics;
  const auto keepMost = [&](const char *name, std::int64_t value) {
    metrics[name] = std::max(metrics[name], static_cast<double>(value));
  };
  const auto keepLeast = [&](const char *name, std::int64_t value) {
    double &kept = metrics.try_emplace(name, value).first->second;
    kept = std::min(kept, static_cast<double>(value));
  };
  for (const Launch &launch : launches) {
    keepMost("registers", launch.registers);
    keepMost("spills", launch.spillBytes);
    keepMost("shared_bytes", launch.staticSharedBytes + launch.dynamicSharedBytes);
    keepLeast("resident_threads", residentThreads(launch, gpu));
    keepLeast("blocks", product(launch.grid));
    keepLeast("vector_bits", launch.loadBits.empty() ? 128 : launch.loadBits.back());
  }
  return metrics;
}

} // namespace tiletune::inline core
