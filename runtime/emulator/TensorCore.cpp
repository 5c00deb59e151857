#include "runtime/emulator/TensorCore.h"

#include <Eigen/Core>
#include <algorithm>
#include <bit>
#include <cmath>

namespace tiletune::inline runtime_emulator {
namespace {

constexpr int doubleBias = 1023;
constexpr unsigned doubleFractionBits = 52;
/// Below that of any product, so that a zero never decides the alignment.
constexpr int exponentOfZero = -400;

/// A subnormal number has its type's least exponent.
int exponentOf(double value, ElementType type) {
  const auto field =
      static_cast<int>((std::bit_cast<std::uint64_t>(value) >> doubleFractionBits) & 0x7ffU);
  return value == 0 ? exponentOfZero
                    : std::max(field - doubleBias, type == ElementType::F16 ? -14 : -126);
}

double powerOfTwo(int exponent) {
  return std::bit_cast<double>(static_cast<std::uint64_t>(exponent + doubleBias)
                               << doubleFractionBits);
}

double roundTowardZero(double value) {
  const auto nearest = static_cast<float>(value);
  if (std::abs(nearest) <= std::abs(value) || std::abs(value) >= 0x1p128)
    return nearest;
  return std::bit_cast<float>(std::bit_cast<std::uint32_t>(nearest) - 1);
}

} // namespace

void Factors::set(std::size_t index, double value, ElementType type) {
  values[index] = value;
  exponents[index] = exponentOf(value, type);
}

TensorCore::TensorCore(ElementType input, ElementType accumulator, std::size_t depth,
                       int capability)
    : accumulator(accumulator), depth(depth),
      groupSize(std::min(depth, (capability >= 90 ? 32 : 16) / sizeOf(input))),
      fractionBits(capability >= 90 ? 25 : 24) {}

double TensorCore::accumulate(double start, const Factors &row, const Factors &column) const {
  double plain = start;
  for (std::size_t i = 0; i < depth; ++i)
    plain += row.values[i] * column.values[i];
  if ((accumulator != ElementType::F32 && accumulator != ElementType::F16) || !std::isfinite(plain))
    return plain;
  for (std::size_t first = 0; first < depth && std::isfinite(start); first += groupSize)
    start = addGroup(start, row, column, first);
  return start;
}

double TensorCore::addGroup(double start, const Factors &row, const Factors &column,
                            std::size_t first) const {
  // A product is not normalized, so its exponent is the sum of its factors'.
  int largest = exponentOf(start, accumulator);
  for (std::size_t i = first; i < first + groupSize; ++i)
    largest = std::max(largest, row.exponents[i] + column.exponents[i]);
  const double scale = powerOfTwo(fractionBits - largest);
  auto sum = static_cast<std::int64_t>(start * scale);
  for (std::size_t i = first; i < first + groupSize; ++i)
    sum += static_cast<std::int64_t>(row.values[i] * column.values[i] * scale);
  const double exact = static_cast<double>(sum) * powerOfTwo(largest - fractionBits);
  return accumulator == ElementType::F16 ? static_cast<double>(static_cast<Eigen::half>(exact))
                                         : roundTowardZero(exact);
}

} // namespace tiletune::inline runtime_emulator
