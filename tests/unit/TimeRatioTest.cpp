#include "results/TimeRatio.h"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

namespace tiletune {
namespace {

/// first, first + step, ...
std::vector<Micros> series(std::size_t count, double first, double step) {
  std::vector<Micros> times(count);
  for (std::size_t i = 0; i < count; ++i)
    times[i] = Micros(first + (static_cast<double>(i) * step));
  return times;
}

// The sign test's critical values at 1%, two-sided: none for 7 pairs, 0 for 8, 3 for 20, 7 for 30.
TEST(TimeRatio, PairedIntervalFollowsTheSignTestsTable) {
  EXPECT_TRUE(std::isinf(pairedRatio(series(7, 1, 0), series(7, 1, 1)).high));
  for (const auto &[count, critical] : {std::pair(8, 0), {20, 3}, {30, 7}}) {
    const TimeRatio ratio = pairedRatio(series(count, 1, 0), series(count, 1, 1));
    EXPECT_EQ(ratio.low, 1 + critical);
    EXPECT_EQ(ratio.high, count - critical);
    EXPECT_DOUBLE_EQ(ratio.value, std::sqrt(count / 2.0 * ((count / 2.0) + 1)));
  }
}

// Mann and Whitney's critical values at 1%, two-sided. The samples are such that the ratios are
// 2^0, 2^1, ..., each once, so an end of the interval shows its rank.
TEST(TimeRatio, UnpairedIntervalFollowsTheRankSumTable) {
  for (const auto &[m, n, critical] :
       {std::tuple(5, 5, 0), {6, 6, 2}, {10, 10, 16}, {8, 15, 20}, {20, 20, 105}, {30, 30, 276}}) {
    std::vector<Micros> before(m);
    std::vector<Micros> after(n);
    for (int i = 0; i < m; ++i)
      before[i] = Micros(std::ldexp(1, i));
    for (int i = 0; i < n; ++i)
      after[i] = Micros(std::ldexp(1, (m * i) + m - 1));
    const TimeRatio ratio = unpairedRatio(before, after);
    // Beyond 25 samples the normal curve stands in, and may be one rank wider.
    EXPECT_NEAR(std::log2(ratio.low), critical, m > 25 ? 1 : 0) << m << " " << n;
    EXPECT_EQ(std::log2(ratio.high), (m * n) - 1 - std::log2(ratio.low));
  }
  EXPECT_TRUE(std::isinf(unpairedRatio(series(4, 1, 1), series(4, 9, 1)).high));
}

TEST(TimeRatio, PairedRatioSeesThroughPausesAndDrift) {
  std::mt19937 random(1);
  std::bernoulli_distribution paused(0.4);
  std::vector<Micros> before;
  std::vector<Micros> after;
  for (int i = 0; i < 400; ++i) {
    const double speed = 100 + (i / 8.0);
    before.emplace_back(speed + (paused(random) ? 4000 : 0));
    after.emplace_back((1.1 * speed) + (paused(random) ? 4000 : 0));
  }
  const TimeRatio ratio = pairedRatio(before, after);
  EXPECT_NEAR(ratio.low, 1.1, 0.005);
  EXPECT_NEAR(ratio.high, 1.1, 0.005);
}

TEST(TimeRatio, AVerdictNeedsTheWholeIntervalOnOneSide) {
  EXPECT_EQ(judge({1.1, 1.06, 1.2}, 0.05), GateVerdict::Slower);
  EXPECT_EQ(judge({1.1, 1.04, 1.2}, 0.05), GateVerdict::Noisy);
  EXPECT_EQ(judge({1.0, 0.9, 1.06}, 0.05), GateVerdict::Noisy);
  EXPECT_EQ(judge({1.03, 1.02, 1.04}, 0.05), GateVerdict::Passed);
  EXPECT_EQ(judge({0.8, 0.7, 0.9}, 0.05), GateVerdict::Faster);
}

} // namespace
} // namespace tiletune
