#include "core/Statistics.h"

#include <algorithm>
#include <cassert>
#include <cmath>
#include <numbers>
#include <vector>

namespace tiletune::inline core {
namespace {

/// How many samples can be dropped from each end of `count` sorted ones while the rest still span
/// the true median with 95% confidence: the largest k with P(Binomial(count, 1/2) <= k) <= 2.5%.
std::size_t droppable(std::size_t count) {
  double logMass = -static_cast<double>(count) * std::numbers::ln2;
  double tail = std::exp(logMass);
  for (std::size_t k = 0;; ++k) {
    logMass += std::log(static_cast<double>(count - k) / static_cast<double>(k + 1));
    tail += std::exp(logMass);
    if (tail > 0.025)
      return k;
  }
}

} // namespace

Estimate estimate(std::span<const Micros> samples) {
  assert(!samples.empty());
  std::vector<Micros> sorted(samples.begin(), samples.end());
  std::ranges::sort(sorted);
  const std::size_t count = sorted.size();
  const std::size_t dropped = droppable(count);
  return {(sorted[(count - 1) / 2] + sorted[count / 2]) / 2, sorted[dropped],
          sorted[count - 1 - dropped]};
}

bool clearlyFaster(const Estimate &a, const Estimate &b) {
  return a.high < b.low && a.median * 1.01 < b.median;
}

} // namespace tiletune::inline core
