#include "runtime/emulator/ScalarIntrinsics.h"

#include <algorithm>
#include <bit>
#include <cfenv>
#include <cmath>
#include <limits>
#include <map>
#include <optional>
#include <string>

namespace tiletune::inline runtime_emulator {
namespace {

using Intrinsic = std::function<void(Slots)>;
template <typename Signature>
using Table = std::map<std::string_view, Signature *>;

template <typename T>
Intrinsic findArithmetic(std::string_view operation, bool flush) {
  const Table<T(T, T, T)> operations = {
      {"add", [](T a, T b, T) { return a + b; }},
      {"sub", [](T a, T b, T) { return a - b; }},
      {"mul", [](T a, T b, T) { return a * b; }},
      {"div", [](T a, T b, T) { return a / b; }},
      {"fma", [](T a, T b, T c) { return std::fma(a, b, c); }},
      {"fmin", [](T a, T b, T) { return std::fmin(a, b); }},
      {"fmax", [](T a, T b, T) { return std::fmax(a, b); }},
      {"rcp", [](T a, T, T) { return 1 / a; }},
      {"sqrt", [](T a, T, T) { return std::sqrt(a); }},
      {"rsqrt",
       [](T a, T, T) { return static_cast<T>(1 / std::sqrt(static_cast<long double>(a))); }},
      {"ex2", [](T a, T, T) { return std::exp2(a); }},
      {"lg2", [](T a, T, T) { return std::log2(a); }},
      {"sin", [](T a, T, T) { return std::sin(a); }},
      {"cos", [](T a, T, T) { return std::cos(a); }},
      {"tanh", [](T a, T, T) { return std::tanh(a); }},
      {"fabs", [](T a, T, T) { return std::fabs(a); }},
      {"floor", [](T a, T, T) { return std::floor(a); }},
      {"ceil", [](T a, T, T) { return std::ceil(a); }},
      {"trunc", [](T a, T, T) { return std::trunc(a); }},
      {"round", [](T a, T, T) { return std::nearbyint(a); }},
      {"saturate", [](T a, T, T) { return a > 0 ? std::min<T>(a, 1) : 0; }}};
  if (!operations.contains(operation))
    return nullptr;
  return [flush, apply = operations.at(operation)](Slots slots) {
    const auto flushed = [flush](T x) {
      return flush && std::fpclassify(x) == FP_SUBNORMAL ? std::copysign(T{0}, x) : x;
    };
    slots[0] = toSlot(flushed(apply(flushed(slotAs<T>(slots[0])), flushed(slotAs<T>(slots[1])),
                                    flushed(slotAs<T>(slots[2])))));
  };
}

/// A long double holds every value of every type here.
template <typename T>
long double widen(std::uint64_t slot) {
  return slotAs<T>(slot);
}

template <typename T>
std::uint64_t narrow(long double value) {
  if constexpr (std::is_integral_v<T>)
    value = std::clamp<long double>(std::nearbyint(value), std::numeric_limits<T>::min(),
                                    std::numeric_limits<T>::max());
  return toSlot(static_cast<T>(value));
}

/// For names such as f2i and ull2d.
Intrinsic findConversion(std::string_view operation) {
  using Codec = std::pair<long double (*)(std::uint64_t), std::uint64_t (*)(long double)>;
  const std::map<std::string_view, Codec> types = {
      {"f", {widen<float>, narrow<float>}},
      {"d", {widen<double>, narrow<double>}},
      {"i", {widen<std::int32_t>, narrow<std::int32_t>}},
      {"ui", {widen<std::uint32_t>, narrow<std::uint32_t>}},
      {"ll", {widen<std::int64_t>, narrow<std::int64_t>}},
      {"ull", {widen<std::uint64_t>, narrow<std::uint64_t>}}};
  const std::string_view from = operation.substr(0, operation.find('2'));
  const std::string_view to = operation.substr(operation.find('2') + 1);
  if (!types.contains(from) || !types.contains(to))
    return nullptr;
  // The integer that cvt makes of a NaN is 0 only from f32 to 32 bits.
  std::optional<std::uint64_t> ofNan;
  if (to.ends_with("ll"))
    ofNan = std::uint64_t{1} << 63U;
  else if (to.ends_with('i'))
    ofNan = from == "d" ? std::uint64_t{1} << 31U : 0;
  return [read = types.at(from).first, write = types.at(to).second, ofNan](Slots slots) {
    const long double value = read(slots[0]);
    slots[0] = ofNan && std::isnan(value) ? *ofNan : write(value);
  };
}

void permuteBytes(Slots slots) {
  const std::uint64_t bytes = slots[0] | (slots[1] << 32U);
  slots[0] = 0;
  for (unsigned i = 0; i < 4; ++i) {
    const std::uint64_t choice = slots[2] >> (4 * i);
    const std::uint64_t byte = (bytes >> (8 * (choice & 7U))) & 0xffU;
    slots[0] |= ((choice & 8U) != 0 ? (byte >> 7U) * 0xff : byte) << (8 * i);
  }
}

Intrinsic findBitwise(std::string_view name) {
  __extension__ using Wide = __int128;
  const Table<void(Slots)> operations = {
      {"lohi.i2d", [](Slots s) { s[0] |= s[1] << 32U; }},
      {"d2i.lo", [](Slots s) { s[0] &= UINT32_MAX; }},
      {"d2i.hi", [](Slots s) { s[0] >>= 32U; }},
      {"mulhi.ui", [](Slots s) { s[0] = (s[0] * s[1]) >> 32U; }},
      {"mulhi.i",
       [](Slots s) { s[0] = (std::int64_t{slotAs<int>(s[0])} * slotAs<int>(s[1])) >> 32; }},
      {"mulhi.ull", [](Slots s) { s[0] = (__uint128_t{s[0]} * s[1]) >> 64U; }},
      {"mulhi.ll", [](Slots s) { s[0] = (Wide{slotAs<long>(s[0])} * slotAs<long>(s[1])) >> 64; }},
      {"prmt", permuteBytes},
      {"asm bfind.shiftamt.u32 $0, $1;",
       [](Slots s) {
         s[0] = s[0] == 0 ? UINT32_MAX : std::countl_zero(slotAs<std::uint32_t>(s[0]));
       }},
      {"asm { .reg .pred __$$temp3;\n  setp.equ.f64 __$$temp3, $1, $2;\n  selp.f64 $0, $3, $4, "
       "__$$temp3;}",
       [](Slots s) {
         s[0] = std::islessgreater(slotAs<double>(s[0]), slotAs<double>(s[1])) ? s[3] : s[2];
       }},
      // One 64-bit multiply-add in two instructions, with which sin and cos reduce a large angle.
      {"asm {\n\tmad.lo.cc.u32   $0, $2, $3, $4;\n\tmadc.hi.u32     $1, $2, $3,  0;\n\t}",
       [](Slots s) {
         s[0] = (s[0] * s[1]) + s[2];
         s[1] = s[0] >> 32U;
       }}};
  return operations.contains(name) ? operations.at(name) : nullptr;
}

} // namespace

std::vector<std::string_view> wordsOf(std::string_view name) {
  std::vector<std::string_view> words;
  for (std::size_t start = 0; start <= name.size(); start += words.back().size() + 1)
    words.push_back(name.substr(start, name.find('.', start) - start));
  return words;
}

Intrinsic findScalarIntrinsic(std::string_view name) {
  if (Intrinsic bitwise = findBitwise(name))
    return bitwise;
  if (name.starts_with("asm ")) {
    // Only one instruction, with its operands in the plain order.
    std::string operands(name.substr(std::min(name.find(' ', 4), name.size())));
    std::erase(operands, ' ');
    if (operands != "$0,$1;" && operands != "$0,$1,$2;" && operands != "$0,$1,$2,$3;")
      return nullptr;
    name = name.substr(4, name.find(' ', 4) - 4);
  }
  std::vector<std::string_view> words = wordsOf(name);
  const auto take = [&](std::string_view word) { return std::erase(words, word) > 0; };
  int rounding = FE_TONEAREST;
  for (const auto &[word, mode] : {std::pair("rz", FE_TOWARDZERO),
                                   {"rm", FE_DOWNWARD},
                                   {"rp", FE_UPWARD},
                                   {"rn", FE_TONEAREST},
                                   {"approx", FE_TONEAREST},
                                   {"full", FE_TONEAREST}})
    rounding = take(word) ? mode : rounding;
  const bool flush = take("ftz");
  const bool isFloat = take("f") || take("f32");
  const bool isDouble = take("d") || take("f64");
  if (words.size() != 1)
    return nullptr;
  Intrinsic found = isDouble ? findArithmetic<double>(words[0], flush) : findConversion(words[0]);
  found = isFloat ? findArithmetic<float>(words[0], flush) : found;
  if (!found || rounding == FE_TONEAREST)
    return found;
  return [found, rounding](Slots slots) {
    std::fesetround(rounding);
    found(slots);
    std::fesetround(FE_TONEAREST);
  };
}

} // namespace tiletune::inline runtime_emulator
