#include "core/Roofline.h"

#include <cmath>

namespace tiletune::inline core {
namespace {

Seconds timeFor(double amount, double rate) { return Seconds(rate > 0 ? amount / rate : 0); }

} // namespace

void DeviceLimits::raiseTo(const DeviceLimits &other) {
  readRate = std::max(readRate, other.readRate);
  writeRate = std::max(writeRate, other.writeRate);
  copyRate = std::max(copyRate, other.copyRate);
  peak = std::max(peak, other.peak);
}

double footprintFor(double bytes, double cacheBytes) {
  constexpr double least = 8192;
  const double bounded = std::max(least, std::min(bytes, 4 * cacheBytes));
  return least * std::floor(std::exp2(std::floor(4 * std::log2(bounded)) / 4) / least);
}

Seconds Roofline::memoryTime() const {
  return std::max(
      {timeFor(work.bytesRead, limits.readRate), timeFor(work.bytesWritten, limits.writeRate),
       timeFor(work.bytes(), std::max({limits.readRate, limits.writeRate, limits.copyRate}))});
}

Seconds Roofline::computeTime() const { return timeFor(work.operations, limits.peak); }

std::optional<double> Roofline::shareAt(Micros time) const {
  if (leastTime() <= Seconds() || isBeatenBy(time))
    return std::nullopt;
  return leastTime() / time;
}

} // namespace tiletune::inline core
