#include "runtime/verify/Comparison.h"

#include "runtime/device/Elements.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>

namespace tiletune::inline runtime_verify {
namespace {

bool isClose(double got, double want, Tolerance tolerance, double largest) {
  if (std::isnan(got) || std::isnan(want))
    return std::isnan(got) && std::isnan(want);
  if (got == want)
    return true;
  if (tolerance.relative == 0 && tolerance.absolute == 0)
    return false;
  // One order of evaluation may just overflow where another just does not. But a result that is
  // exactly the largest number has been saturated.
  got = std::abs(want) == largest ? got : std::clamp(got, -largest, largest);
  want = std::clamp(want, -largest, largest);
  return std::abs(got - want) <= tolerance.absolute + (tolerance.relative * std::abs(want));
}

std::string describeIndex(std::size_t flat, const std::vector<std::int64_t> &shape) {
  std::vector<std::size_t> index(shape.size());
  for (std::size_t i = shape.size(); i-- > 0; flat /= static_cast<std::size_t>(shape[i]))
    index[i] = flat % static_cast<std::size_t>(shape[i]);
  return fmt::format("[{}]", fmt::join(index, ", "));
}

/// Calls `visit` with the offset of each element that fails, for as long as it returns true.
void forEachMismatch(ElementType type, Bytes got, Bytes want, std::optional<Tolerance> tolerance,
                     const std::function<bool(std::size_t)> &visit) {
  constexpr std::size_t blockBytes = 4096;
  const std::size_t size = sizeOf(type);
  const double largest = largestOf(type);
  const bool byValue = tolerance && (isFloat(type) || tolerance->absolute > 0);
  std::vector<double> gotValues;
  std::vector<double> wantedValues;
  for (std::size_t block = 0; block < want.size(); block += blockBytes) {
    const std::size_t count = std::min(blockBytes, want.size() - block);
    if (std::memcmp(&got[block], &want[block], count) == 0)
      continue;
    readElements(type, got.subspan(block, count), gotValues);
    readElements(type, want.subspan(block, count), wantedValues);
    for (std::size_t i = 0, at = block; i < gotValues.size(); ++i, at += size)
      if (!(byValue && isClose(gotValues[i], wantedValues[i], *tolerance, largest)) &&
          std::memcmp(&got[at], &want[at], size) != 0 && !visit(at))
        return;
  }
}

} // namespace

bool matches(ElementType type, Bytes got, Bytes want, std::optional<Tolerance> tolerance) {
  bool passes = true;
  forEachMismatch(type, got, want, tolerance, [&](std::size_t) { return passes = false; });
  return passes;
}

std::optional<std::string> findMismatch(const Operand &operand, Bytes got, Bytes want, Bytes before,
                                        std::optional<Tolerance> tolerance) {
  const ElementType type = operand.type;
  const std::size_t size = sizeOf(type);
  const double largest = largestOf(type);
  std::size_t wrong = 0;
  std::size_t first = 0;
  forEachMismatch(type, got, want, tolerance, [&](std::size_t at) {
    first = wrong++ == 0 ? at : first;
    return true;
  });
  if (wrong == 0)
    return std::nullopt;
  const bool untouched = std::memcmp(&got[first], &before[first], size) == 0;
  const bool near = tolerance && isFloat(type) &&
                    isClose(readElement(type, &got[first]), readElement(type, &want[first]),
                            {8 * tolerance->relative, 8 * tolerance->absolute}, largest);
  return fmt::format("{} of {} elements differ; {} {} where {} is right{}", wrong,
                     operand.elements(), describeIndex(first / size, operand.shape),
                     untouched ? "was not written," : "is " + describeElement(type, &got[first]),
                     describeElement(type, &want[first]),
                     near ? R"( (if that is rounding, give a "tolerance"))" : "");
}

} // namespace tiletune::inline runtime_verify
