#include "runtime/limits/Limits.h"

#include <cmath>

namespace tiletune::inline runtime_limits {
namespace {

using namespace std::chrono_literals;

Seconds leastTimeOf(Runnable &way, CacheMode cache) {
  Seconds least(INFINITY);
  const Seconds end = steadyNow() + 5ms;
  for (int samples = 0; samples < 3 || (samples < 10 && steadyNow() < end); ++samples)
    least = std::min<Seconds>(least, way.time(cache).value_or(least));
  return least;
}

} // namespace

DeviceLimits measureLimits(Device &device, const MeasureLimits &request, CacheMode cache,
                           const std::function<void()> &alive) {
  DeviceLimits limits{.footprint = request.footprint,
                      .type = request.type,
                      .peak = device.findArithmeticPeak(request.type)};
  const auto bytes = static_cast<std::size_t>(request.footprint);
  const std::unique_ptr<Memory> buffer = device.allocate(bytes);
  if (!buffer)
    return limits;
  buffer->fill(0, bytes, std::byte());
  for (const auto &[transfer, rate] : {std::pair(Transfer::Read, &limits.readRate),
                                       {Transfer::Write, &limits.writeRate},
                                       {Transfer::Copy, &limits.copyRate}}) {
    for (const auto &way : device.loadTransfers(transfer, buffer->address(), bytes)) {
      alive();
      *rate = std::max(*rate, request.footprint / leastTimeOf(*way, cache).count());
    }
  }
  return limits;
}

} // namespace tiletune::inline runtime_limits
