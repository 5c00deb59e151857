#pragma once

#include "runtime/device/FloatFormat.h"

#include <optional>
#include <string_view>

namespace tiletune::inline runtime_emulator_instructions {

/// A type of PTX, as in s32 or f16x2.
struct ValueType {
  enum class Kind : std::uint8_t { Bits, Signed, Unsigned, Float, TensorFloat, Predicate };
  Kind kind = Kind::Bits;
  unsigned bits = 32;                  ///< Of one element.
  const FloatFormat *format = nullptr; ///< Of a float that is narrower than 32 bits.
  bool isPair = false;

  bool isFloat() const { return kind == Kind::Float || kind == Kind::TensorFloat; }
  bool isSigned() const { return kind == Kind::Signed; }
  bool isWide() const { return bits == 64; }
  unsigned bytes() const { return bits / 8 * (isPair ? 2 : 1); }

  static std::optional<ValueType> named(std::string_view name);
};

inline constexpr ValueType wordType{ValueType::Kind::Unsigned};
inline constexpr ValueType wideType{ValueType::Kind::Unsigned, 64};
inline constexpr ValueType predicateType{ValueType::Kind::Predicate};

} // namespace tiletune::inline runtime_emulator_instructions
