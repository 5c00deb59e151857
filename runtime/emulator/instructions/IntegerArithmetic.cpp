// Signed values are added and multiplied as unsigned ones, which wrap. Division by zero has no
// defined result on a GPU, and does not trap.

#include "runtime/emulator/instructions/Instructions.h"
#include "runtime/emulator/instructions/Numbers.h"

namespace tiletune::inline runtime_emulator_instructions {
namespace {

using Word = std::uint32_t;
__extension__ using Long = __int128;

template <typename U>
Slot add(Decoder &decoder, Slot a, Slot b) {
  return decoder.apply([](U x, U y) { return x + y; }, a, b);
}

template <typename U>
Slot wrapping(Decoder &decoder, const std::string &name, const Slots &v) {
  if (name == "not")
    return decoder.apply([](U a) { return ~a; }, v[0]);
  if (name == "neg")
    return decoder.apply([](U a) { return 0 - a; }, v[0]);
  if (name == "add")
    return add<U>(decoder, v[0], v[1]);
  if (name == "sub")
    return decoder.apply([](U a, U b) { return a - b; }, v[0], v[1]);
  if (name == "and")
    return decoder.apply([](U a, U b) { return a & b; }, v[0], v[1]);
  if (name == "or")
    return decoder.apply([](U a, U b) { return a | b; }, v[0], v[1]);
  Decoder::check(name == "xor");
  return decoder.apply([](U a, U b) { return a ^ b; }, v[0], v[1]);
}

template <typename T, typename U = std::make_unsigned_t<T>>
Slot elementwise(Decoder &decoder, const std::string &name, const Slots &v) {
  if (name == "abs")
    return decoder.apply([](T a) { return std::cmp_less(a, 0) ? 0 - U(a) : U(a); }, v[0]);
  if (name == "min")
    return decoder.apply([](T a, T b) { return a < b ? a : b; }, v[0], v[1]);
  if (name == "max")
    return decoder.apply([](T a, T b) { return a < b ? b : a; }, v[0], v[1]);
  if (name == "div")
    return decoder.apply(
        [](T a, T b) {
          if (std::cmp_equal(b, -1))
            return 0 - U(a);
          return b == 0 ? ~U() : U(a / b);
        },
        v[0], v[1]);
  if (name == "rem")
    return decoder.apply([](T a, T b) { return b == 0 || std::cmp_equal(b, -1) ? T() : a % b; },
                         v[0], v[1]);
  return wrapping<U>(decoder, name, v);
}

/// add, sub and their kin, where the carry flag is read or written.
template <typename U>
Slot withCarry(Decoder &decoder, Slot a, Slot b, bool subtracts) {
  const Slot carry = decoder.name().back() == 'c' ? decoder.symbols.carry : decoder.constant(0);
  const Slot result =
      subtracts ? decoder.apply([](U x, U y, Word c) { return U(x - y - c); }, a, b, carry)
                : decoder.apply([](U x, U y, Word c) { return U(x + y + c); }, a, b, carry);
  if (decoder.take("cc"))
    decoder.copy(
        decoder.symbols.carry,
        subtracts
            ? decoder.apply([](U x, U y, Word c) { return Long(x) - y - c < 0; }, a, b, carry)
            : decoder.apply([](U x, U y, Word c) { return Long(x) + y + c > ~U(); }, a, b, carry));
  return result;
}

template <typename T, typename U = std::make_unsigned_t<T>>
Slot multiply(Decoder &decoder, ValueType type, Slot a, Slot b) {
  const std::optional<std::size_t> part = decoder.takeOneOf({"lo", "hi", "wide"});
  Decoder::check(part && (part != 2 || !type.isWide()));
  if (part == 1)
    return decoder.apply([](T x, T y, Word bits) { return U((__uint128_t(x) * y) >> bits); }, a, b,
                         decoder.constant(type.bits));
  if (part == 2 && type.bits == 32)
    return decoder.apply([](T x, T y) { return std::uint64_t(x) * std::uint64_t(y); }, a, b);
  return decoder.apply([](U x, U y) { return x * y; }, a, b);
}

template <typename T, typename U = std::make_unsigned_t<T>>
Slot shift(Decoder &decoder, Slot value, Slot distance) {
  constexpr Word bits = 8 * sizeof(T);
  if (decoder.name() == "shl")
    return decoder.apply([](U a, Word by) { return by < bits ? a << by : U(); }, value, distance);
  return decoder.apply(
      [](T a, Word by) {
        const T rest = a >> std::min(by, bits - 1);
        return by < bits ? rest : rest >> 1;
      },
      value, distance);
}

Slot addAtItsWidth(Decoder &decoder, Slot a, Slot b) {
  return a.isWide ? add<std::uint64_t>(decoder, a, b) : add<Word>(decoder, a, b);
}

template <typename T, typename U = std::make_unsigned_t<T>>
void decode(Decoder &decoder, ValueType type) {
  const std::string &name = decoder.name();
  const auto number = [&](std::size_t i) { return widen(decoder, decoder.source(i, type), type); };
  const bool carries =
      name.back() == 'c' || decoder.statement.opcode.find(".cc") != std::string::npos;
  if (name == "shl" || name == "shr") {
    const Slot value = number(1);
    decoder.assign(shift<T>(decoder, value, decoder.source(2, wordType)));
  } else if (name == "mul" || name == "mad" || name == "madc") {
    Slot result = multiply<T>(decoder, type, number(1), number(2));
    if (name != "mul") {
      const Slot addend = decoder.source(3, result.isWide ? wideType : wordType);
      if (carries)
        result = withCarry<U>(decoder, result, addend, false);
      else
        result = addAtItsWidth(decoder, result, addend);
    }
    decoder.assign(result);
  } else if (carries) {
    decoder.assign(withCarry<U>(decoder, number(1), number(2), name.starts_with("sub")));
  } else {
    const bool isRectified = decoder.take("relu");
    mapElements(decoder, type, name == "not" || name == "neg" || name == "abs" ? 1 : 2,
                [&](const Slots &values) {
                  const Slot result = elementwise<T>(decoder, name, values);
                  return isRectified ? elementwise<T>(decoder, "max", {result, decoder.constant(0)})
                                     : result;
                });
  }
}

} // namespace

void decodeIntegerArithmetic(Decoder &decoder, ValueType type) {
  if (type.kind == ValueType::Kind::Predicate && decoder.name() == "not")
    decoder.assign(decoder.apply([](bool holds) { return !holds; }, decoder.source(1, type)));
  else if (type.isWide() && type.isSigned())
    decode<std::int64_t>(decoder, type);
  else if (type.isWide())
    decode<std::uint64_t>(decoder, type);
  else if (type.isSigned())
    decode<std::int32_t>(decoder, type);
  else
    decode<Word>(decoder, type);
}

} // namespace tiletune::inline runtime_emulator_instructions
