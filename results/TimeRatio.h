#pragma once

// How much slower one kernel is than another, and whether that is known well enough to act on.

#include "core/Time.h"

#include <optional>
#include <span>
#include <string_view>

namespace tiletune::inline results {

/// A new time over an old one, with its 99% interval. Too few samples leave that from 0 to
/// infinity.
struct TimeRatio {
  double value = 1;
  double low = 0;
  double high = 0;
};

/// From samples that were taken in turns, `before[i]` beside `after[i]`. Noise only adds time, so
/// each run of up to eight pairs gives the ratio of its two fastest. The result is the median of
/// those, with the sign test's interval.
TimeRatio pairedRatio(std::span<const Micros> before, std::span<const Micros> after);

/// From independent samples: the median of all ratios between them (Hodges and Lehmann), with the
/// rank-sum test's interval. Neither may be empty.
TimeRatio unpairedRatio(std::span<const Micros> before, std::span<const Micros> after);

enum class GateVerdict : std::uint8_t { Faster, Passed, Noisy, Slower, Broken }; ///< Best to worst.

std::string_view nameOf(GateVerdict verdict);

/// `threshold` is a fraction, such as 0.05. An interval that holds 1 + threshold is Noisy.
GateVerdict judge(const TimeRatio &ratio, double threshold);

} // namespace tiletune::inline results
