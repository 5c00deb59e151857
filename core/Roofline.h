#pragma once

// The roofline model: no kernel is faster than its device can move its data or do its arithmetic.

#include "core/Signature.h"
#include "core/Time.h"

#include <algorithm>

namespace tiletune::inline core {

/// The least that any kernel for a payload has to do.
struct MinimumWork {
  double bytesRead = 0;
  double bytesWritten = 0; ///< Without those that are read too, which may stay in the cache.
  double operations = 0;
  ElementType type = ElementType::F32; ///< Of the arithmetic.

  double bytes() const { return bytesRead + bytesWritten; }
};

/// The fastest that a device has been seen to work, per second. A rate of 0 is not known.
struct DeviceLimits {
  double footprint = 0; ///< The size of the data that the bandwidths hold for.
  ElementType type = ElementType::F32;
  double readRate = 0;
  double writeRate = 0;
  double copyRate = 0; ///< In bytes read plus written.
  double peak = 0;     ///< In operations on `type`.

  /// Keeps the higher of each rate.
  void raiseTo(const DeviceLimits &other);
};

/// The footprint at which the limits for `bytes` of data are measured. Four of them span a factor
/// of two, and none is far beyond the last-level cache.
double footprintFor(double bytes, double cacheBytes);

struct Roofline {
  MinimumWork work;
  DeviceLimits limits;

  Seconds memoryTime() const;
  Seconds computeTime() const;
  /// 0 if no limit is known.
  Seconds leastTime() const { return std::max(memoryTime(), computeTime()); }
  /// "memory" or "compute".
  const char *limitName() const { return computeTime() > memoryTime() ? "compute" : "memory"; }
  /// Whether `time` is too short for noise to explain. The kernel then does less than `work`.
  bool isBeatenBy(Micros time) const { return leastTime() > 1.05 * time; }
  /// The least time over `time`. None if no limit is known, or if `time` beats it.
  std::optional<double> shareAt(Micros time) const;
};

} // namespace tiletune::inline core
