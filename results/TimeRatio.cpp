#include "results/TimeRatio.h"

#include <boost/math/distributions/binomial.hpp>
#include <boost/math/distributions/normal.hpp>

#include <algorithm>
#include <array>
#include <vector>

namespace tiletune::inline results {
namespace {

constexpr double tail = 0.005;

/// The interval runs from the `rank`th smallest of `ratios` to the `rank`th largest. A rank of 0
/// means that none is far enough out.
TimeRatio summarize(std::vector<double> ratios, std::size_t rank) {
  std::ranges::sort(ratios);
  const std::size_t count = ratios.size();
  const double median = std::sqrt(ratios[(count - 1) / 2] * ratios[count / 2]);
  if (rank == 0)
    return {median, 0, HUGE_VAL};
  return {median, ratios[rank - 1], ratios[count - rank]};
}

/// How many of the least values of Mann and Whitney's U together have a chance of at most `tail`.
std::size_t rankSumRank(std::size_t m, std::size_t n) {
  const auto pairs = static_cast<double>(m * n);
  if (std::min(m, n) > 25) {
    const double spread = std::sqrt(pairs * static_cast<double>(m + n + 1) / 12);
    return static_cast<std::size_t>((pairs / 2) + 0.5 +
                                    (spread * boost::math::quantile(boost::math::normal(), tail)));
  }
  // The chances are the coefficients of a Gaussian binomial, a product of (1 - q^(n+i)) / (1 -
  // q^i).
  if (m > n)
    std::swap(m, n);
  std::vector<long double> chances((m * n / 2) + 1);
  chances[0] = 1;
  for (std::size_t i = 1; i <= m; ++i) {
    for (std::size_t u = chances.size(); u-- > n + i;)
      chances[u] -= chances[u - n - i];
    for (std::size_t u = i; u < chances.size(); ++u)
      chances[u] += chances[u - i];
    for (long double &chance : chances)
      chance *= static_cast<long double>(i) / static_cast<long double>(n + i);
  }
  std::size_t rank = 0;
  long double sum = chances[0];
  while (sum <= tail)
    sum += chances[++rank];
  return rank;
}

/// A time of zero is below the clock's step.
double ratioOf(Micros before, Micros after) {
  return std::max(after.count(), 1e-6) / std::max(before.count(), 1e-6);
}

} // namespace

TimeRatio pairedRatio(std::span<const Micros> before, std::span<const Micros> after) {
  const std::size_t run = std::clamp<std::size_t>(before.size() / 24, 1, 8);
  std::vector<double> ratios;
  for (std::size_t i = 0; i + run <= before.size(); i += run)
    ratios.push_back(
        ratioOf(std::ranges::min(before.subspan(i, run)), std::ranges::min(after.subspan(i, run))));
  const boost::math::binomial signs(static_cast<double>(ratios.size()), 0.5);
  std::size_t rank = 0;
  while (boost::math::cdf(signs, rank) <= tail)
    ++rank;
  return summarize(std::move(ratios), rank);
}

TimeRatio unpairedRatio(std::span<const Micros> before, std::span<const Micros> after) {
  constexpr std::size_t mostSamples = 1000;
  before = before.last(std::min(before.size(), mostSamples));
  after = after.last(std::min(after.size(), mostSamples));
  std::vector<double> ratios;
  for (const Micros old : before)
    for (const Micros time : after)
      ratios.push_back(ratioOf(old, time));
  return summarize(std::move(ratios), rankSumRank(before.size(), after.size()));
}

std::string_view nameOf(GateVerdict verdict) {
  constexpr std::array names = {"faster", "passed", "noisy", "slower", "broken"};
  return names.at(static_cast<std::size_t>(verdict));
}

GateVerdict judge(const TimeRatio &ratio, double threshold) {
  if (ratio.low > 1 + threshold)
    return GateVerdict::Slower;
  if (ratio.high > 1 + threshold)
    return GateVerdict::Noisy;
  return ratio.high < 1 / (1 + threshold) ? GateVerdict::Faster : GateVerdict::Passed;
}

} // namespace tiletune::inline results
