#include "runtime/timing/Sampling.h"

#include "core/Statistics.h"

#include <algorithm>
#include <numeric>
#include <random>

namespace tiletune::inline runtime_timing {
namespace {

using namespace std::chrono_literals;

/// Noise only ever adds time, so the fastest sample is the fairest one to judge by.
bool isClearlySlower(const std::vector<Micros> &samples, Micros best) {
  const Micros fastest = std::ranges::min(samples);
  return (samples.size() >= 2 && fastest > 3 * best) ||
         (samples.size() >= 3 && fastest > 1.3 * best) || (fastest > 10 * best && fastest > 100ms);
}

bool hasConverged(const Measurement &measurement) {
  const Estimate time = estimate(measurement.samples);
  return time.high - time.low <= 0.005 * time.median;
}

} // namespace

Measurement screen(const Sampler &sample, std::optional<Micros> best, const Clock &clock) {
  const Seconds start = clock();
  Measurement result;
  for (;;) {
    result.samples.push_back(sample());
    const std::size_t count = result.samples.size();
    const Seconds spent = clock() - start;
    if ((best && isClearlySlower(result.samples, *best)) || (count >= 3 && spent > 1s) ||
        (count >= 6 && spent > 20ms) || count >= 50)
      return result;
  }
}

std::vector<Measurement> interleave(std::span<const Sampler> samplers, Seconds allowance,
                                    std::uint64_t seed, const Clock &clock) {
  constexpr int minRounds = 6;
  constexpr int minRoundsToConverge = 20;
  constexpr int maxRounds = 300;
  const Seconds end = clock() + allowance;
  std::mt19937_64 random(seed);
  std::vector<std::size_t> order(samplers.size());
  std::iota(order.begin(), order.end(), 0);
  std::vector<Measurement> results(samplers.size());
  for (int rounds = 1;; ++rounds) {
    std::ranges::shuffle(order, random);
    for (const std::size_t i : order)
      results[i].samples.push_back(samplers[i]());
    if ((rounds >= minRounds && clock() >= end) || rounds >= maxRounds ||
        (rounds >= minRoundsToConverge && std::ranges::all_of(results, hasConverged)))
      return results;
  }
}

} // namespace tiletune::inline runtime_timing
