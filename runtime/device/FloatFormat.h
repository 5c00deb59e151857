#pragma once

#include <algorithm>
#include <bit>
#include <cfenv>
#include <cmath>
#include <cstdint>

namespace tiletune::inline runtime_device {

/// A binary floating-point format that is narrower than a float.
struct FloatFormat {
  int exponentBits;
  int fractionBits;
  /// If not, only the largest magnitude is a NaN, and it also stands for an overflow.
  bool hasInfinity = true;

  static constexpr int doubleBias = 1023;
  static constexpr int doubleFractionBits = 52;

  static constexpr double powerOfTwo(int exponent) {
    return std::bit_cast<double>(static_cast<std::uint64_t>(exponent + doubleBias)
                                 << doubleFractionBits);
  }
  /// Of a normal double.
  static constexpr int exponentOf(double value) {
    return static_cast<int>((std::bit_cast<std::uint64_t>(value) >> doubleFractionBits) & 0x7ffU) -
           doubleBias;
  }

  constexpr int bias() const { return (1 << (exponentBits - 1)) - 1; }
  constexpr int leastExponent() const { return 1 - bias(); }
  constexpr std::uint32_t signBit() const { return 1U << (exponentBits + fractionBits); }
  constexpr std::uint32_t nanBits() const { return signBit() - 1; }
  constexpr std::uint32_t overflowBits() const {
    return hasInfinity ? signBit() - (1U << fractionBits) : nanBits();
  }
  constexpr double largest() const { return decode(overflowBits() - 1); }

  constexpr double decode(std::uint32_t bits) const {
    const std::uint32_t magnitude = bits & nanBits();
    double value = hasInfinity && magnitude == overflowBits() ? HUGE_VAL : NAN;
    if (magnitude < 1U << fractionBits)
      value = magnitude * powerOfTwo(leastExponent() - fractionBits);
    else if (magnitude < overflowBits())
      value = std::bit_cast<double>(
          (magnitude + (static_cast<std::uint64_t>(doubleBias - bias()) << fractionBits))
          << (doubleFractionBits - fractionBits));
    return (bits & signBit()) != 0 ? -value : value;
  }

  /// Rounds as the floating-point environment says.
  std::uint32_t encode(double value) const {
    const std::uint32_t sign = std::signbit(value) ? signBit() : 0;
    if (!std::isfinite(value))
      return std::isnan(value) ? nanBits() : sign | overflowBits();
    // Adding this leaves the fraction's bits at the low end of the sum.
    const int exponent = std::clamp(exponentOf(value), leastExponent(), bias() + 2);
    const double shift =
        std::copysign(powerOfTwo(exponent + doubleFractionBits - fractionBits), value);
    const std::uint64_t magnitude =
        std::bit_cast<std::uint64_t>(value + shift) - std::bit_cast<std::uint64_t>(shift) +
        (static_cast<std::uint64_t>(exponent - leastExponent()) << fractionBits);
    if (magnitude < overflowBits())
      return sign | static_cast<std::uint32_t>(magnitude);
    const int mode = std::fegetround();
    const bool stopsShort = mode == FE_TOWARDZERO || mode == (sign ? FE_UPWARD : FE_DOWNWARD);
    return sign | (overflowBits() - (stopsShort ? 1 : 0));
  }
};

inline constexpr FloatFormat halfFormat{5, 10};
inline constexpr FloatFormat bfloatFormat{8, 7};
inline constexpr FloatFormat e4m3Format{4, 3, false};
inline constexpr FloatFormat e5m2Format{5, 2};

} // namespace tiletune::inline runtime_device
