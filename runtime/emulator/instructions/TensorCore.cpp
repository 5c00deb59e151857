#include "runtime/emulator/instructions/TensorCore.h"

#include "runtime/emulator/instructions/LaneFunctions.h"

namespace tiletune::inline runtime_emulator_instructions {
namespace {

constexpr std::size_t strip = Factors::strip;
constexpr std::size_t mostProducts = 32;
/// Below that of any product, so that a zero never decides the alignment.
constexpr int exponentOfZero = -400;

using Doubles [[gnu::vector_size(8 * strip)]] = double;
using Bits [[gnu::vector_size(8 * strip)]] = std::uint64_t;
using Integers [[gnu::vector_size(4 * strip)]] = std::int32_t;

int leastExponentOf(ValueType type) { return type.format ? type.format->leastExponent() : -126; }

/// The products that are added in one step, with what they need to know.
struct Group {
  const double *a; ///< The first strips, at the group's first k.
  const double *b;
  std::size_t stripSize;
  std::size_t products;
  std::size_t rows;
  std::array<int, 3> leastExponents; ///< Of A, B and the sums. A subnormal number has this one.
  int fractionBits;                  ///< Of the aligned terms.
  std::uint64_t keptBits;            ///< Of the result, as a double.
};

[[gnu::always_inline]] inline void findExponents(Integers &exponents, const double *values,
                                                 int least) {
  Bits bits;
  std::memcpy(&bits, values, sizeof bits);
  const Integers fields = __builtin_convertvector((bits << 1U) >> 53U, Integers);
  const Integers normal = fields - FloatFormat::doubleBias;
  const Integers nonzero = normal < least ? least : normal;
  exponents = fields == 0 ? exponentOfZero : nonzero;
}

/// An infinity or a NaN makes nonsense of the aligned terms, so the plain sum is taken then.
TILETUNE_WIDE_VECTORS void addGroup(const Group &group, std::span<double> sums) {
  std::array<Integers, 2 * mostProducts> rowExponents; // NOLINT(*-member-init)
  std::array<Integers, mostProducts> columnExponents;  // NOLINT(*-member-init)
  for (std::size_t i = 0; i < group.rows / strip; ++i)
    for (std::size_t k = 0; k < group.products; ++k)
      findExponents(rowExponents[(i * mostProducts) + k],
                    group.a + (i * group.stripSize) + (k * strip), group.leastExponents[0]);
  double *out = sums.data();
  for (const double *b = group.b; out != std::to_address(sums.end()); b += group.stripSize) {
    for (std::size_t k = 0; k < group.products; ++k)
      findExponents(columnExponents[k], b + (k * strip), group.leastExponents[1]);
    for (std::size_t row = 0; row < group.rows; ++row, out += strip) {
      // A product is not normalized, so its exponent is the sum of its factors'.
      Integers largest;
      findExponents(largest, out, group.leastExponents[2]);
      for (std::size_t k = 0; k < group.products; ++k) {
        const Integers product =
            columnExponents[k] + rowExponents[(row / strip * mostProducts) + k][row % strip];
        largest = largest < product ? product : largest;
      }
      const Bits shift = __builtin_convertvector(group.fractionBits - largest, Bits);
      const auto scale = reinterpret_cast<Doubles>((FloatFormat::doubleBias + shift) << 52U);
      const auto inverse = reinterpret_cast<Doubles>((FloatFormat::doubleBias - shift) << 52U);
      Doubles plain;
      std::memcpy(&plain, out, sizeof plain);
      Doubles total =
          __builtin_convertvector(__builtin_convertvector(plain * scale, Integers), Doubles);
      const double *a = group.a + (row / strip * group.stripSize) + (row % strip);
      for (std::size_t k = 0; k < group.products; ++k) {
        Doubles product;
        std::memcpy(&product, b + (k * strip), sizeof product);
        product *= a[k * strip];
        plain += product;
        total +=
            __builtin_convertvector(__builtin_convertvector(product * scale, Integers), Doubles);
      }
      const auto cut =
          reinterpret_cast<Doubles>(reinterpret_cast<Bits>(total * inverse) & group.keptBits);
      plain = plain * 0 == 0 ? cut : plain;
      std::memcpy(out, &plain, sizeof plain);
    }
  }
}

TILETUNE_WIDE_VECTORS void addExactly(const Factors &a, const Factors &b, std::span<double> sums) {
  const std::size_t rows = a.values.size() / a.depth;
  for (std::size_t i = 0; i < sums.size() / strip; ++i) {
    const std::size_t row = i % rows;
    const double *left = &a.values[(row / strip * strip * a.depth) + (row % strip)];
    const double *right = &b.values[i / rows * strip * a.depth];
    for (std::size_t k = 0; k < a.depth; ++k)
      for (std::size_t column = 0; column < strip; ++column)
        sums[(i * strip) + column] =
            std::fma(left[k * strip], right[(k * strip) + column], sums[(i * strip) + column]);
  }
}

template <typename Stored, typename Convert>
void convertAll(std::span<const std::byte> bytes, double *to, std::size_t stride, Convert convert) {
  for (std::size_t at = 0; at < bytes.size(); at += sizeof(Stored), to += stride) {
    Stored stored;
    std::memcpy(&stored, &bytes[at], sizeof stored);
    *to = convert(stored);
  }
}

template <const FloatFormat &Format>
const float *tableOf() {
  static const std::vector<float> table = [] {
    std::vector<float> values(2 * std::size_t{Format.signBit()});
    for (std::uint32_t bits = 0; bits < values.size(); ++bits)
      values[bits] = static_cast<float>(Format.decode(bits));
    return values;
  }();
  return table.data();
}

} // namespace

void Factors::read(std::span<const std::byte> bytes, std::size_t index, std::size_t k,
                   bool alongK) {
  double *to = &values[(((index / strip * depth) + k) * strip) + (index % strip)];
  const std::size_t stride = alongK ? strip : 1;
  const auto lookUp = [](const float *table) {
    return [table](unsigned bits) { return table[bits]; };
  };
  if (type.format == &halfFormat)
    convertAll<std::uint16_t>(bytes, to, stride, lookUp(tableOf<halfFormat>()));
  else if (type.format == &bfloatFormat)
    convertAll<std::uint16_t>(bytes, to, stride,
                              [](unsigned bits) { return fromWord<float>(bits << 16U); });
  else if (type.format)
    convertAll<std::uint8_t>(
        bytes, to, stride,
        lookUp(type.format == &e4m3Format ? tableOf<e4m3Format>() : tableOf<e5m2Format>()));
  else if (type.kind == ValueType::Kind::TensorFloat) // Its lowest 13 bits are ignored.
    convertAll<unsigned>(bytes, to, stride,
                         [](unsigned bits) { return fromWord<float>(bits & ~0x1fffU); });
  else if (type.isWide())
    convertAll<double>(bytes, to, stride, std::identity());
  else if (type.isSigned())
    convertAll<std::int8_t>(bytes, to, stride, std::identity());
  else
    convertAll<std::uint8_t>(bytes, to, stride, std::identity());
}

void multiplyOnTensorCores(const Factors &a, const Factors &b, std::span<double> sums,
                           ValueType accumulator, int capability) {
  if (!accumulator.isFloat() || accumulator.isWide()) {
    addExactly(a, b, sums);
    return;
  }
  const bool isHopper = capability >= 90;
  const bool hasByteFactors = a.type.bits == 8;
  const int resultBits = hasByteFactors ? 13 : 23;
  const std::size_t products = std::min<std::size_t>(a.depth, (isHopper ? 256 : 128) / a.type.bits);
  for (std::size_t first = 0; first < a.depth; first += products) {
    addGroup({&a.values[first * strip],
              &b.values[first * strip],
              a.depth * strip,
              products,
              a.values.size() / a.depth,
              {leastExponentOf(a.type), leastExponentOf(b.type), leastExponentOf(accumulator)},
              hasByteFactors ? resultBits : 24 + int{isHopper},
              ~std::uint64_t() << (accumulator.format ? 0 : 52 - resultBits)},
             sums);
    if (const FloatFormat *format = accumulator.format)
      for (double &sum : sums)
        sum = format->decode(format->encode(sum));
  }
}

} // namespace tiletune::inline runtime_emulator_instructions
