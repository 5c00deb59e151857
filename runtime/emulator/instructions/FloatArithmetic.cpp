// The approximate instructions give exact results.

#include "runtime/emulator/instructions/Instructions.h"
#include "runtime/emulator/instructions/Numbers.h"

namespace tiletune::inline runtime_emulator_instructions {
namespace {

TILETUNE_WIDE_VECTORS void multiplyAddFloats(void *result,
                                             const std::array<const void *, 4> &sources) {
  const auto multiplyAdd = [](float a, float b, float c) { return std::fma(a, b, c); };
  Lanewise<std::remove_const_t<decltype(multiplyAdd)>>::run(result, sources);
}

template <typename T>
Slot unary(Decoder &decoder, const std::string &name, Slot x) {
  if (name == "neg")
    return decoder.apply([](T a) { return -a; }, x);
  if (name == "abs")
    return decoder.apply([](T a) { return std::abs(a); }, x);
  if (name == "rcp")
    return decoder.apply([](T a) { return 1 / a; }, x);
  if (name == "sqrt")
    return decoder.apply([](T a) { return std::sqrt(a); }, x);
  if (name == "rsqrt")
    return decoder.apply(
        [](T a) { return static_cast<T>(1 / std::sqrt(static_cast<long double>(a))); }, x);
  if (name == "ex2")
    return decoder.apply([](T a) { return std::exp2(a); }, x);
  if (name == "lg2")
    return decoder.apply([](T a) { return std::log2(a); }, x);
  if (name == "sin")
    return decoder.apply([](T a) { return std::sin(a); }, x);
  if (name == "cos")
    return decoder.apply([](T a) { return std::cos(a); }, x);
  Decoder::check(name == "tanh");
  return decoder.apply([](T a) { return std::tanh(a); }, x);
}

/// Minus zero is less than zero.
template <typename T>
T extremum(T a, T b, bool isMaximum, bool keepsNan) {
  if (std::isnan(a) || std::isnan(b))
    return std::isnan(a) == keepsNan ? a : b;
  return (a < b || (a == b && std::signbit(a))) == isMaximum ? b : a;
}

template <typename T>
Slot binary(Decoder &decoder, const std::string &name, Slot x, Slot y, bool keepsNan) {
  if (name == "add")
    return decoder.apply([](T a, T b) { return a + b; }, x, y);
  if (name == "sub")
    return decoder.apply([](T a, T b) { return a - b; }, x, y);
  if (name == "mul")
    return decoder.apply([](T a, T b) { return a * b; }, x, y);
  if (name == "div")
    return decoder.apply([](T a, T b) { return a / b; }, x, y);
  if (name == "copysign")
    return decoder.apply([](T a, T b) { return std::copysign(b, a); }, x, y);
  Decoder::check(name == "min" || name == "max");
  return decoder.apply(
      [](T a, T b, bool isMaximum, bool keeps) { return extremum(a, b, isMaximum, keeps); }, x, y,
      decoder.constant(name == "max" ? 1 : 0), decoder.constant(keepsNan ? 1 : 0));
}

Slot compute(Decoder &decoder, const Slots &v, bool keepsNan) {
  const std::string &name = decoder.name();
  const bool isDouble = v[0].isWide;
  if (v.size() == 1)
    return isDouble ? unary<double>(decoder, name, v[0]) : unary<float>(decoder, name, v[0]);
  if (v.size() == 2)
    return isDouble ? binary<double>(decoder, name, v[0], v[1], keepsNan)
                    : binary<float>(decoder, name, v[0], v[1], keepsNan);
  Decoder::check(v.size() == 3 && (name == "fma" || name == "mad"));
  return isDouble ? decoder.apply([](double a, double b, double c) { return std::fma(a, b, c); },
                                  v[0], v[1], v[2])
                  : decoder.compute(multiplyAddFloats, false, v, std::array{false, false, false});
}

} // namespace

void decodeFloatArithmetic(Decoder &decoder, ValueType type) {
  decoder.takeOneOf({"approx", "full"});
  const int rounding = decoder.takeRounding().value_or(FE_TONEAREST);
  const bool flushes = decoder.take("ftz");
  const bool keepsNan = decoder.take("NaN");
  const std::optional<std::size_t> clamp = decoder.takeOneOf({"sat", "relu"});
  Decoder::check(decoder.operandCount() > 1);
  mapElements(decoder, type, decoder.operandCount() - 1, [&](Slots values) {
    for (Slot &value : values)
      value = flushes ? flushSubnormal(decoder, value, type) : value;
    Slot result = decoder.rounded(compute(decoder, values, keepsNan), rounding);
    if (clamp)
      result = clampFloat(decoder, result, 0, clamp == 0 ? 1 : HUGE_VAL, clamp == 1);
    return flushes ? flushSubnormal(decoder, result, type) : result;
  });
}

} // namespace tiletune::inline runtime_emulator_instructions
