#include "core/PayloadOutline.h"

#include <nlohmann/json.hpp>

namespace tiletune::inline core {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LoopNest, name, extents, reduces, innermost, isTopLevel)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FusionGroup, name, rule, description, text, count, cost, sizes,
                                   elementBits, hasHalfFactors, suitsWgmma, isContiguousInK,
                                   hasConstantRight, reduces, acrossRows, canSplit)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SizeName, name, guess)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(OpenArgument, position, shape)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PayloadOutline, entry, groups, nests, names, openArguments)

std::string_view nameOf(FusionRule rule) {
  constexpr std::array<std::string_view, 3> names = {"rows", "contraction", "attention"};
  return names.at(static_cast<std::size_t>(rule));
}

std::string dumpOutline(const PayloadOutline &outline) {
  std::string bytes;
  nlohmann::json::to_msgpack(outline, bytes);
  return bytes;
}

PayloadOutline parseOutline(std::string_view bytes) {
  return nlohmann::json::from_msgpack(bytes).get<PayloadOutline>();
}

} // namespace tiletune::inline core
