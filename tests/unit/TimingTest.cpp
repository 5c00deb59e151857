#include "core/Statistics.h"
#include "runtime/timing/Sampling.h"

#include <gtest/gtest.h>

namespace tiletune {
namespace {

using namespace std::chrono_literals;

std::vector<Micros> upTo(int count) {
  std::vector<Micros> samples;
  for (int i = count; i >= 1; --i)
    samples.emplace_back(i);
  return samples;
}

TEST(Statistics, IntervalsAreTheSignTestsOrderStatistics) {
  for (const auto &[count, low, high] :
       {std::tuple(1, 1, 1), {6, 1, 6}, {10, 2, 9}, {20, 6, 15}, {100, 40, 61}}) {
    const Estimate time = estimate(upTo(count));
    EXPECT_EQ(time.median, Micros((count + 1) / 2.0));
    EXPECT_EQ(time.low, Micros(low));
    EXPECT_EQ(time.high, Micros(high));
  }
}

TEST(Statistics, OverlapOrATinyGapIsATie) {
  EXPECT_TRUE(clearlyFaster({100us, 99us, 101us}, {110us, 105us, 115us}));
  EXPECT_FALSE(clearlyFaster({100us, 99us, 106us}, {110us, 105us, 115us}));
  EXPECT_FALSE(clearlyFaster({1000us, 1000us, 1000us}, {1005us, 1005us, 1005us}));
}

class Sampling : public testing::Test {
protected:
  /// A kernel on a machine that slows down by `drift` of its speed each second.
  Sampler kernel(Micros time, double drift = 0) {
    return [=, this] {
      const Micros taken = time * (1 + (drift * now.count()));
      now += taken;
      return taken;
    };
  }

  Seconds now{};
  Clock clock = [this] { return now; };
};

TEST_F(Sampling, AClearLoserGetsFewSamples) {
  EXPECT_EQ(screen(kernel(40ms), 10ms, clock).samples.size(), 2U);
  EXPECT_EQ(screen(kernel(15ms), 10ms, clock).samples.size(), 3U);
  EXPECT_EQ(screen(kernel(11ms), 10ms, clock).samples.size(), 6U);
  EXPECT_EQ(screen(kernel(10us), 10us, clock).samples.size(), 50U);
}

TEST_F(Sampling, OneDisturbedSampleDoesNotCondemnAKernel) {
  int calls = 0;
  EXPECT_GE(screen([&] { return ++calls == 1 ? 90ms : 1ms; }, 1ms, clock).samples.size(), 6U);
}

TEST_F(Sampling, InterleavingCancelsDrift) {
  const std::vector<Sampler> kernels = {kernel(10.5ms, 0.5), kernel(10ms, 0.5)};
  const std::vector<Measurement> results = interleave(kernels, 2s, 1, clock);
  EXPECT_EQ(results[0].samples.size(), results[1].samples.size());
  EXPECT_NEAR(estimate(results[0].samples).median / estimate(results[1].samples).median, 1.05,
              0.01);
}

TEST_F(Sampling, FinalsHaveEnoughSamplesForAnIntervalWhateverTheAllowance) {
  EXPECT_EQ(interleave(std::vector{kernel(1s)}, 0s, 1, clock)[0].samples.size(), 6U);
}

} // namespace
} // namespace tiletune
