#include "runtime/cpu/CpuLimits.h"

#include "runtime/cpu/PeakLoops.h"

#include <algorithm>

namespace tiletune::inline runtime_cpu {
namespace {

const PeakLoops *widestLoops() {
  if (__builtin_cpu_supports("avx512f"))
    return &avx512Loops;
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") ? &avx2Loops : nullptr;
}

/// The operations that one instruction does for each byte of its vector.
double operationsPerByte(ElementType type) {
  const auto size = static_cast<double>(sizeOf(type));
  // A dot product of narrow integers takes as long as an addition.
  if (!isFloat(type))
    return (size <= 2 ? 2 : 1) / size;
  const bool isNative =
      size >= 4 || (type == ElementType::F16 && __builtin_cpu_supports("avx512fp16"));
  return 2 / (isNative ? size : 4);
}

} // namespace

std::vector<std::function<void()>> transfersOn(ThreadPool &pool, Transfer transfer,
                                               std::span<std::byte> buffer) {
  const PeakLoops *loops = widestLoops();
  if (!loops)
    return {};
  constexpr std::size_t unit = 2048;
  const std::size_t bytes = transfer == Transfer::Copy ? buffer.size() / 2 : buffer.size();
  const auto move = [=](std::size_t first, std::size_t last, AccessPattern pattern) {
    loops->move(transfer == Transfer::Read ? nullptr : &buffer.last(bytes)[first * unit],
                transfer == Transfer::Write ? nullptr : &buffer[first * unit],
                (last - first) * unit, pattern);
  };
  const std::size_t units = bytes / unit;
  const std::size_t threads = std::min<std::size_t>(pool.size(), units);
  std::vector<std::function<void()>> ways;
  // Other threads take longer to join than a small buffer takes to move.
  if (threads > 1 && bytes < 1 << 20)
    ways.emplace_back([=] { move(0, units, {}); });
  for (const AccessPattern pattern : {AccessPattern{1},
                                      {4, true},
                                      {8, true},
                                      {1, false, true},
                                      {4, true, true},
                                      {8, true, true},
                                      {8, true, false, true},
                                      {16, true, false, true},
                                      {16, false, false, true},
                                      {32, true, false, true}}) {
    if (transfer == Transfer::Read ? pattern.bypassesCache : pattern.readsByLine)
      continue;
    ways.emplace_back([=, &pool] {
      pool.forEach(static_cast<std::int64_t>(threads), [&](std::size_t first, std::size_t last) {
        move(units * first / threads, units * last / threads, pattern);
      });
    });
  }
  return ways;
}

double measureArithmeticPeak(ThreadPool &pool, ElementType type) {
  const PeakLoops *loops = widestLoops();
  if (!loops)
    return 0;
  constexpr std::size_t rounds = 100'000;
  const auto loop = isFloat(type) ? loops->multiplyAddFloats : loops->addIntegers;
  const double operations = loop(rounds) * operationsPerByte(type) * pool.size();
  double peak = 0;
  for (int sample = 0; sample < 20; ++sample) {
    pool.wake();
    const Seconds start = steadyNow();
    pool.forEach(pool.size(),
                 [&](std::size_t first, std::size_t last) { loop(rounds * (last - first)); });
    peak = std::max(peak, operations / (steadyNow() - start).count());
  }
  return peak;
}

} // namespace tiletune::inline runtime_cpu
