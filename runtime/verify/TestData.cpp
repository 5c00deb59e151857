#include "runtime/verify/TestData.h"

#include "runtime/device/Elements.h"
#include "runtime/verify/Planting.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <random>

namespace tiletune::inline runtime_verify {
namespace {

using Kind = Distribution::Kind;
using Random = std::mt19937_64;

constexpr std::size_t drawnElements = 1048573;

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
  case ElementType::F8E4M3FN:
    return 0x0808080808080808;
  case ElementType::F8E5M2:
    return 0x0404040404040404;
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

Kind kindFor(const DataRules &rules, const Distribution &distribution) {
  const Kind kind = distribution.singlesOut(rules.index) ? distribution.kind : distribution.others;
  const bool isScalar = rules.operand.kind == Operand::Kind::Scalar;
  if (kind == Kind::Given || (kind > Kind::Ternary && rules.facts.needsPlainData) ||
      (kind == Kind::Ties && isScalar) ||
      (kind == Kind::Thresholds && rules.facts.thresholds.empty()) ||
      (kind == Kind::LargeIntegers && (isFloat(rules.operand.type) || !rules.isFree())))
    return Kind::Mixed;
  return kind;
}

class Generator {
public:
  Generator(const DataRules &rules, const Distribution &distribution, std::uint64_t seed)
      : rules(rules), distribution(distribution), kind(kindFor(rules, distribution)),
        type(rules.operand.type), size(sizeOf(type)), whole(!isFloat(type)), random(seed),
        low(rules.spec.low.value_or(-INFINITY)), high(rules.spec.high.value_or(INFINITY)) {
    const OperandFacts &facts = rules.facts;
    isConfined = rules.spec.low ? distribution.confinement == Confinement::All
                                : distribution.confinement != Confinement::None || facts.isIndex;
    if (isConfined && facts.low <= high && facts.high >= low) {
      low = std::max(low, whole ? std::ceil(facts.low) : facts.low);
      high = std::min(high, whole ? std::floor(facts.high) : facts.high);
    }
    // The ends of an inferred domain, such as 0 for a logarithm, are left out.
    isOpen = !whole && low < high && (low != rules.spec.low || high != rules.spec.high);
    if (!facts.needsPlainData)
      scale = whole ? distribution.integerScale : distribution.scale;
  }

  void fill(HostMemory &memory) {
    const bool singled = distribution.singlesOut(rules.index) && rules.facts.isRead &&
                         !rules.facts.needsPlainData && !rules.facts.isIndex;
    const bool plants = singled && distribution.planting;
    const std::span<std::byte> bytes =
        plants || rules.facts.isIndex ? memory.bytes() : memory.repeatPages();
    // Copying is much quicker than drawing. The period is a prime, so no stride is a multiple of
    // it.
    const std::size_t period =
        rules.facts.isIndex ? bytes.size() : std::min(bytes.size(), size * drawnElements);
    draw(bytes.first(period));
    for (std::size_t at = period; at < bytes.size(); at += period)
      std::memcpy(&bytes[at], bytes.data(), std::min(period, bytes.size() - at));
    if (singled && !whole && !rules.spec.low)
      addNonFinite(bytes);
    if (plants)
      for (const std::size_t element : placesOf(*distribution.planting, rules.operand.shape))
        write(&bytes[element * size], deciding(distribution.planting->value));
  }

private:
  void draw(std::span<std::byte> bytes) {
    const bool isUnbounded =
        std::isinf(low) && std::isinf(high) && !(isConfined && rules.facts.isDivisor);
    const bool isConstant = kind == Kind::Zeros || kind == Kind::Ones;
    if (type == ElementType::I1 ? !rules.spec.low && !isConstant
                                : kind == Kind::Bits && isUnbounded) {
      generateBits(bytes, type, random);
    } else if (rules.facts.isIndex && std::isfinite(high - low)) {
      drawIndices(bytes);
    } else {
      for (std::size_t i = 0; i < bytes.size(); i += size) {
        if (kind == Kind::LargeIntegers)
          drawLargeInteger(&bytes[i]);
        else
          write(&bytes[i], confine(drawValue(random())));
      }
    }
  }

  void write(std::byte *element, double value) const {
    writeElement(type, element, whole ? value : std::clamp(value, -largest, largest));
  }

  double drawValue(std::uint64_t bits) {
    const double fraction = uniform(bits);
    if (kind == Kind::Zeros || kind == Kind::Ones)
      return std::clamp(kind == Kind::Ones ? 1.0 : 0.0, rules.spec.low.value_or(0),
                        rules.spec.high.value_or(largest));
    if (kind == Kind::Ties) {
      const double step = std::floor(fraction * 5);
      return rules.spec.low && (low > -2 || high < 2) ? low + ((high - low) * step / 4) : step - 2;
    }
    if (kind == Kind::Thresholds && (bits & 6U) != 0)
      return drawNearThreshold();
    if (rules.spec.low && (kind != Kind::Ternary || whole || low > -1 || high < 1))
      return drawFromRange(*rules.spec.low, rules.spec.high.value_or(high), whole, kind, fraction);
    const bool negative = kind == Kind::Negative || (kind != Kind::Positive && (bits & 1U) != 0);
    const double sign = negative && (!whole || !rules.arithmetic.shiftsByData) ? -1 : 1;
    if (kind != Kind::Ternary)
      return sign * scale * drawMagnitude(whole, rules.arithmetic, fraction);
    // A zero would erase what a scalar scales, and an integer may be a divisor.
    const bool isDense = rules.operand.kind == Operand::Kind::Scalar || whole;
    return isDense || fraction < distribution.density ? sign : 0;
  }

  double drawNearThreshold() {
    const double threshold = rules.facts.thresholds[random() % rules.facts.thresholds.size()];
    const double unit = threshold == 0 ? 1 : std::abs(threshold);
    constexpr std::array<double, 8> steps = {0, 0, 0x1p-5, -0x1p-5, 0.25, -0.25, 1, -1};
    const double step = steps.at(random() % steps.size()) * unit;
    if (!whole)
      return threshold + step;
    return std::round(threshold) +
           (std::abs(step) < unit / 16 ? std::copysign(step != 0, step) : std::round(step));
  }

  /// Every number of significant bits is as likely, and the type's ends are frequent.
  void drawLargeInteger(std::byte *element) {
    const std::uint64_t choice = random();
    const auto unused = static_cast<unsigned>(64 - (8 * size));
    const std::array ends = {INT64_MIN, INT64_MAX};
    const std::int64_t value =
        choice % 16 == 0 ? ends.at(choice / 16 % 2) >> unused
                         : static_cast<std::int64_t>(random()) >>
                               (unused + (choice % 4 == 1 ? 0 : choice / 16 % (8 * size)));
    const auto rounded = static_cast<double>(value);
    if (const double confined = confine(rounded); confined != rounded)
      write(element, confined);
    else
      std::memcpy(element, &value, size);
  }

  void drawIndices(std::span<std::byte> bytes) {
    const std::size_t count = bytes.size() / size;
    const double width = high - low + (whole ? 1 : 0);
    std::vector<double> indices(count);
    for (double &index : indices) {
      const std::uint64_t bits = random();
      index = low + (uniform(bits) * width);
      if (bits % 32 < 2 && !rules.spec.low)
        index = bits % 2 == 0 ? low : high;
      // A sentinel, such as the label that a loss ignores, lies outside the domain.
      if (kind == Kind::Thresholds && !rules.spec.low && bits % 4 == 3 &&
          distribution.confinement != Confinement::All)
        index = distribution.confinement == Confinement::None
                    ? drawNearThreshold()
                    : rules.facts.thresholds[random() % rules.facts.thresholds.size()];
    }
    if (rules.facts.isDistinct && static_cast<double>(count) <= width) {
      for (std::size_t i = 0; i < count; ++i)
        indices[i] = low + (static_cast<double>(i) * width / static_cast<double>(count));
      std::ranges::shuffle(indices, random);
    }
    if (rules.facts.isSorted)
      std::ranges::sort(indices);
    for (std::size_t i = 0; i < count; ++i)
      write(&bytes[i * size], indices[i]);
  }

  bool isInside(double value) const {
    if (whole)
      value = std::floor(value);
    return isOpen ? low < value && value < high : low <= value && value <= high;
  }

  /// Keeps the magnitude where it can.
  double confine(double value) {
    // Only the lowest integer cannot be divided by -1.
    if (isConfined && rules.facts.isDivisor &&
        (std::floor(value) == 0 || (value == -1 && kind == Kind::LargeIntegers)))
      value = high >= 1 ? 1 : -1;
    if (isInside(value))
      return value;
    const double distance = value == 0 ? 1 : std::abs(value);
    if (!rules.spec.low && isInside(-value))
      return -value;
    if (std::isinf(high - low))
      return std::isinf(high) ? low + distance : high - distance;
    const double margin = isOpen ? (high - low) / 64 : 0;
    return drawFromRange(low + margin, high - margin, whole, Kind::Mixed, uniform(random()));
  }

  double deciding(double value) {
    if (std::isnan(value))
      return whole || rules.spec.low ? confine(0) : value;
    if (type == ElementType::I1)
      return value > 0 ? 1 : 0;
    // Integers are drawn a hundred times as large as floats.
    value *= whole && std::abs(value) > 1 ? 100 : 1;
    const double margin = isOpen && std::isfinite(high - low) ? (high - low) / 128 : 0;
    return confine(std::clamp(value, low + margin, high - margin));
  }

  void addNonFinite(std::span<std::byte> bytes) {
    const std::vector<double> &values = distribution.nonFinite;
    const std::size_t elements = bytes.size() / size;
    auto count =
        static_cast<std::size_t>(distribution.nonFiniteShare * static_cast<double>(elements));
    if (rules.isLargest || distribution.only)
      count = std::max(count, values.size());
    for (std::size_t i = 0; i < count && !values.empty(); ++i)
      writeElement(type, &bytes[(count == elements ? i : random()) % elements * size],
                   values[i % values.size()]);
  }

  const DataRules &rules;
  const Distribution &distribution;
  Kind kind;
  ElementType type;
  std::size_t size;
  bool whole;
  Random random;
  double low;
  double high;
  double largest = largestOf(type);
  double scale = 1;
  bool isConfined = false;
  bool isOpen = false;
};

} // namespace

void generateData(HostMemory &memory, const DataRules &rules, const Distribution &distribution,
                  std::uint64_t seed) {
  Generator(rules, distribution, seed).fill(memory);
}

} // namespace tiletune::inline runtime_verify
