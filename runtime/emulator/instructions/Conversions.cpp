// cvt. Each value passes through a 64-bit integer or a double, which holds it exactly.

#include "runtime/emulator/instructions/Instructions.h"
#include "runtime/emulator/instructions/Numbers.h"

namespace tiletune::inline runtime_emulator_instructions {
namespace {

using Word = std::uint32_t;
using Wide = std::uint64_t;
__extension__ using Long = __int128;

Wide leastOf(ValueType integer) { return integer.isSigned() ? ~Wide() << (integer.bits - 1) : 0; }
Wide largestOf(ValueType integer) {
  return ~Wide() >> (64 - integer.bits + (integer.isSigned() ? 1 : 0));
}

class Conversion {
public:
  explicit Conversion(Decoder &decoder)
      : decoder(decoder), to(decoder.takeType()), from(decoder.takeType()),
        rounding(decoder.takeRounding().value_or(FE_TONEAREST)), toWhole(decoder.takeRounding("i")),
        roundsAway(decoder.take("rna")), flushes(decoder.take("ftz")),
        saturates(decoder.take("sat")), isRectified(decoder.take("relu")),
        staysFinite(decoder.take("satfinite")) {}

  void decode() {
    const Slot first = decoder.source(1, from);
    if (!to.isPair) {
      Decoder::check(!from.isPair);
      decoder.assign(decoder.operand(0), convert(first), to.isSigned());
      return;
    }
    const Slot upper = convert(from.isPair ? upperHalfOf(decoder, first, from.bits) : first);
    const Slot lower = convert(from.isPair ? first : decoder.source(2, from));
    decoder.assign(pairOf(decoder, lower, upper, to.bits));
  }

private:
  Slot convert(Slot value) {
    value = widen(decoder, value, from);
    if (!from.isFloat())
      return to.isFloat() ? toFloat(value) : toInteger(value);
    if (flushes && from.bits == 32)
      value = flushSubnormal(decoder, value, from);
    if (!value.isWide)
      value = decoder.apply([](float a) { return double{a}; }, value);
    if (toWhole)
      value = decoder.rounded(decoder.apply([](double a) { return std::nearbyint(a); }, value),
                              *toWhole);
    return to.isFloat() ? finishFloat(value) : finishInteger(value);
  }

  Slot toInteger(Slot value) {
    if (saturates)
      value = decoder.apply(
          [](Wide a, bool isSigned, std::int64_t least, Wide most) {
            return static_cast<Wide>(std::clamp<Long>(
                isSigned ? Long{static_cast<std::int64_t>(a)} : Long{a}, least, most));
          },
          decoder.withWidth(value, true, from.isSigned()),
          decoder.constant(from.isSigned() ? 1 : 0), decoder.constant(leastOf(to), true),
          decoder.constant(largestOf(to), true));
    return widen(decoder, decoder.withWidth(value, to.isWide(), from.isSigned()), to);
  }

  template <typename Float>
  Slot integerAs(Slot value) {
    value = decoder.withWidth(value, true, from.isSigned());
    return decoder.rounded(
        from.isSigned() || !from.isWide()
            ? decoder.apply([](std::int64_t a) { return static_cast<Float>(a); }, value)
            : decoder.apply([](Wide a) { return static_cast<Float>(a); }, value),
        rounding);
  }

  Slot toFloat(Slot value) {
    return to.bits == 32 && !saturates ? integerAs<float>(value)
                                       : finishFloat(integerAs<double>(value));
  }

  /// The integer for a NaN is 0 only from a narrower float than f64 to fewer than 64 bits.
  Slot finishInteger(Slot value) {
    const Wide ofNan = to.isWide() || from.isWide() ? Wide{1} << (to.bits - 1) : 0;
    value = decoder.apply(
        [](double a, std::int64_t least, Wide most, Wide nan) {
          return std::isnan(a)
                     ? nan
                     : static_cast<Wide>(std::clamp<Long>(
                           static_cast<Long>(std::clamp(a, -0x1p65, 0x1p65)), least, most));
        },
        value, decoder.constant(leastOf(to), true), decoder.constant(largestOf(to), true),
        decoder.constant(ofNan, true));
    return widen(decoder, decoder.withWidth(value, to.isWide()), to);
  }

  Slot finishFloat(Slot value) {
    if (saturates || isRectified)
      value = clampFloat(decoder, value, 0, saturates ? 1 : HUGE_VAL, !saturates);
    if (staysFinite) {
      Decoder::check(to.format != nullptr);
      value = clampFloat(decoder, value, -to.format->largest(), to.format->largest(), true);
    }
    if (to.bits != 32)
      return narrow(decoder, value, to, rounding);
    value = decoder.rounded(decoder.apply([](double a) { return static_cast<float>(a); }, value),
                            rounding);
    if (to.kind == ValueType::Kind::TensorFloat)
      return toTensorFloat(value);
    return flushes ? flushSubnormal(decoder, value, to) : value;
  }

  Slot toTensorFloat(Slot value) {
    Decoder::check(roundsAway);
    return decoder.apply(
        [](float a) { return std::isnan(a) ? 0x7fffe000U : (toWord(a) + 0x1000U) & ~Word{0x1fff}; },
        value);
  }

  Decoder &decoder;
  ValueType to;
  ValueType from;
  int rounding;
  std::optional<int> toWhole;
  bool roundsAway;
  bool flushes;
  bool saturates;
  bool isRectified;
  bool staysFinite;
};

} // namespace

void decodeConversion(Decoder &decoder) { Conversion(decoder).decode(); }

} // namespace tiletune::inline runtime_emulator_instructions
