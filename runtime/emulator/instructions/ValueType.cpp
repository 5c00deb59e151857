#include "runtime/emulator/instructions/ValueType.h"

#include <map>

namespace tiletune::inline runtime_emulator_instructions {

std::optional<ValueType> ValueType::named(std::string_view name) {
  using enum Kind;
  static const std::map<std::string_view, ValueType> types = {
      {"b8", {Bits, 8}},
      {"b16", {Bits, 16}},
      {"b32", {Bits, 32}},
      {"b64", {Bits, 64}},
      {"s8", {Signed, 8}},
      {"s16", {Signed, 16}},
      {"s32", {Signed, 32}},
      {"s64", {Signed, 64}},
      {"u8", {Unsigned, 8}},
      {"u16", {Unsigned, 16}},
      {"u32", {Unsigned, 32}},
      {"u64", {Unsigned, 64}},
      {"s16x2", {Signed, 16, nullptr, true}},
      {"u16x2", {Unsigned, 16, nullptr, true}},
      {"f16", {Float, 16, &halfFormat}},
      {"f16x2", {Float, 16, &halfFormat, true}},
      {"bf16", {Float, 16, &bfloatFormat}},
      {"bf16x2", {Float, 16, &bfloatFormat, true}},
      {"e4m3", {Float, 8, &e4m3Format}},
      {"e4m3x2", {Float, 8, &e4m3Format, true}},
      {"e5m2", {Float, 8, &e5m2Format}},
      {"e5m2x2", {Float, 8, &e5m2Format, true}},
      {"tf32", {TensorFloat, 32}},
      {"f32", {Float, 32}},
      {"f64", {Float, 64}},
      {"pred", {Predicate, 32}}};
  const auto found = types.find(name);
  return found == types.end() ? std::nullopt : std::optional(found->second);
}

} // namespace tiletune::inline runtime_emulator_instructions
