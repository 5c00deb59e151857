#include "runtime/emulator/instructions/Numbers.h"

namespace tiletune::inline runtime_emulator_instructions {
namespace {

using Word = std::uint32_t;

template <const FloatFormat &Format>
Slot convert(Decoder &decoder, Slot value, bool widens) {
  return widens ? decoder.apply([](Word bits) { return Format.decode(bits); }, value)
                : decoder.apply([](double number) { return Format.encode(number); }, value);
}

Slot convertFloat(Decoder &decoder, Slot value, const FloatFormat *format, bool widens) {
  if (format == &halfFormat)
    return convert<halfFormat>(decoder, value, widens);
  if (format == &bfloatFormat)
    return convert<bfloatFormat>(decoder, value, widens);
  return format == &e4m3Format ? convert<e4m3Format>(decoder, value, widens)
                               : convert<e5m2Format>(decoder, value, widens);
}

template <typename T>
Slot constantOf(Decoder &decoder, double value) {
  return decoder.constant(toWord(static_cast<T>(value)), sizeof(T) == 8);
}

template <typename T>
Slot flush(Decoder &decoder, Slot value, double least) {
  return decoder.apply(
      [](T x, T normal) { return std::abs(x) < normal ? std::copysign(T(), x) : x; }, value,
      constantOf<T>(decoder, least));
}

template <typename T>
Slot clamp(Decoder &decoder, Slot value, double low, double high, bool keepsNan) {
  return decoder.apply(
      [](T x, T least, T most, bool keeps) {
        return std::isnan(x) && !keeps ? least : std::clamp(x, least, most);
      },
      value, constantOf<T>(decoder, low), constantOf<T>(decoder, high),
      decoder.constant(keepsNan ? 1 : 0));
}

} // namespace

Slot widen(Decoder &decoder, Slot value, ValueType type) {
  if (type.format)
    return convertFloat(decoder, value, type.format, true);
  if (type.bits >= 32)
    return value;
  if (!type.isSigned())
    return decoder.apply([](Word a, Word mask) { return a & mask; }, value,
                         decoder.constant((1U << type.bits) - 1));
  return type.bits == 8 ? decoder.apply([](std::int8_t a) { return a; }, value)
                        : decoder.apply([](std::int16_t a) { return a; }, value);
}

Slot narrow(Decoder &decoder, Slot value, ValueType type, int rounding) {
  return type.format ? decoder.rounded(convertFloat(decoder, value, type.format, false), rounding)
                     : value;
}

Slot upperHalfOf(Decoder &decoder, Slot pair, unsigned halfBits) {
  if (halfBits == 32)
    return decoder.apply([](std::uint64_t a) { return static_cast<Word>(a >> 32U); }, pair);
  return halfBits == 8 ? decoder.apply([](Word a) { return a >> 8U; }, pair)
                       : decoder.apply([](Word a) { return a >> 16U; }, pair);
}

Slot pairOf(Decoder &decoder, Slot lower, Slot upper, unsigned halfBits) {
  if (halfBits == 32)
    return decoder.apply([](Word a, Word b) { return a | (std::uint64_t{b} << 32U); }, lower,
                         upper);
  return halfBits == 8
             ? decoder.apply([](Word a, Word b) { return (a & 0xffU) | (b << 8U); }, lower, upper)
             : decoder.apply([](Word a, Word b) { return (a & 0xffffU) | (b << 16U); }, lower,
                             upper);
}

Slot flushSubnormal(Decoder &decoder, Slot value, ValueType type) {
  int exponent = type.isWide() ? -1022 : -126;
  if (type.format)
    exponent = type.format->leastExponent();
  const double least = FloatFormat::powerOfTwo(exponent);
  return value.isWide ? flush<double>(decoder, value, least) : flush<float>(decoder, value, least);
}

Slot clampFloat(Decoder &decoder, Slot value, double low, double high, bool keepsNan) {
  return value.isWide ? clamp<double>(decoder, value, low, high, keepsNan)
                      : clamp<float>(decoder, value, low, high, keepsNan);
}

void mapElements(Decoder &decoder, ValueType type, std::size_t sources,
                 const std::function<Slot(const Slots &)> &operation) {
  Decoder::check(decoder.operandCount() == sources + 1);
  const auto element = [&](bool isUpper) {
    Slots values;
    for (std::size_t i = 1; i <= sources; ++i) {
      const Slot whole = decoder.source(i, type);
      values.push_back(
          widen(decoder, isUpper ? upperHalfOf(decoder, whole, type.bits) : whole, type));
    }
    return narrow(decoder, operation(values), type);
  };
  const Slot lower = element(false);
  decoder.assign(type.isPair ? pairOf(decoder, lower, element(true), type.bits) : lower);
}

} // namespace tiletune::inline runtime_emulator_instructions
