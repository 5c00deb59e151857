#pragma once

#include "core/Time.h"

#include <span>

namespace tiletune::inline core {

/// A median with its confidence interval.
struct Estimate {
  Micros median{};
  Micros low{};
  Micros high{};
};

/// The median of at least one sample, with its distribution-free 95% interval. Fewer than six
/// samples cannot give 95%; their interval is their range.
Estimate estimate(std::span<const Micros> samples);

/// Whether `a` beats `b`: the intervals are apart and the medians differ by more than 1%.
/// Where neither beats the other, they tie.
bool clearlyFaster(const Estimate &a, const Estimate &b);

} // namespace tiletune::inline core
