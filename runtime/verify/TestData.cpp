#include "runtime/verify/TestData.h"

#include "runtime/device/Elements.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <random>

namespace tiletune::inline runtime_verify {
namespace {

using Kind = Distribution::Kind;
using Random = std::mt19937_64;

/// The lowest exponent bit of each float in a word. With it cleared no value is a NaN, whose bits
/// a right kernel need not preserve.
std::uint64_t forbiddenBits(ElementType type) {
  switch (type) {
  case ElementType::I1:
    return 0xfefefefefefefefe;
  case ElementType::F16:
    return 0x0400040004000400;
  case ElementType::BF16:
    return 0x0080008000800080;
  case ElementType::F32:
    return 0x0080000000800000;
  case ElementType::F64:
    return 0x0010000000000000;
  default:
    return 0;
  }
}

void generateBits(std::span<std::byte> bytes, ElementType type, Random &random) {
  const std::uint64_t mask = ~forbiddenBits(type);
  for (std::size_t i = 0; i < bytes.size(); i += sizeof mask) {
    const std::uint64_t word = random() & mask;
    std::memcpy(&bytes[i], &word, std::min(sizeof word, bytes.size() - i));
  }
}

double uniform(std::uint64_t bits) { return static_cast<double>(bits >> 11U) * 0x1p-53; }

double drawFromRange(double low, double high, bool whole, Kind kind, double fraction) {
  if (whole) {
    low = std::ceil(low);
    high = std::floor(high);
  }
  if (low < 0 && high > 0 && kind == Kind::Negative)
    high = whole ? -1 : low / 16;
  else if (low < 0 && high > 0 && kind == Kind::Positive)
    low = whole ? 1 : high / 16;
  return low + (fraction * (high - low + (whole ? 1 : 0)));
}

/// Never zero, which would hide a term or be divided by.
double drawMagnitude(bool whole, const Arithmetic &arithmetic, double fraction) {
  // A long product of odd numbers never wraps to zero, and one of numbers near 1 stays finite.
  if (whole && arithmetic.shiftsByData)
    return 1 + std::floor(fraction * 7);
  if (whole)
    return 1 + (arithmetic.reducesByProduct ? 2 * std::floor(fraction * 4)
                                            : std::floor(fraction * 100));
  if (arithmetic.reducesByProduct)
    return std::exp((fraction - 0.5) / std::sqrt(static_cast<double>(arithmetic.reductionLength)));
  return 0.0625 + fraction;
}

} // namespace

std::string_view nameOf(Kind kind) {
  constexpr std::array<std::string_view, 5> names = {"random data", "data of both signs",
                                                     "all-negative data", "all-positive data",
                                                     "small integers"};
  return names.at(static_cast<std::size_t>(kind));
}

void generateData(std::span<std::byte> bytes, const Operand &operand, const ArgumentSpec &spec,
                  Distribution distribution, const Arithmetic &arithmetic, std::uint64_t seed) {
  Random random(seed);
  const Kind kind = distribution.kind;
  const ElementType type = operand.type;
  const double low = spec.low.value_or(-1);
  const double high = spec.high.value_or(1);
  const bool ranged = spec.low && (kind != Kind::Ternary || !isFloat(type) || low > -1 || high < 1);
  if (!ranged && (kind == Kind::Bits || type == ElementType::I1)) {
    generateBits(bytes, type, random);
    return;
  }
  // A zero would erase what a scalar scales, and an integer may be a divisor.
  const double density =
      operand.kind == Operand::Kind::Scalar || !isFloat(type) ? 1 : distribution.density;
  const auto draw = [&](std::uint64_t bits) {
    if (ranged)
      return drawFromRange(low, high, !isFloat(type), kind, uniform(bits));
    const bool negative = kind == Kind::Negative || (kind != Kind::Positive && (bits & 1U) != 0);
    const double sign = negative && (isFloat(type) || !arithmetic.shiftsByData) ? -1 : 1;
    if (kind == Kind::Ternary)
      return uniform(bits) < density ? sign : 0;
    return sign * drawMagnitude(!isFloat(type), arithmetic, uniform(bits));
  };
  const std::size_t size = sizeOf(type);
  for (std::size_t i = 0; i < bytes.size(); i += size)
    writeElement(type, &bytes[i], draw(random()));
}

} // namespace tiletune::inline runtime_verify
