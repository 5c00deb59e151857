#include "core/PayloadOutline.h"

#include <nlohmann/json.hpp>

namespace tiletune::inline core {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LoopNest, name, extents, reduces, innermost, isTopLevel)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PayloadOutline, nests, shapes, hasSoftmax, hasTensorArithmetic)

std::string dumpOutline(const PayloadOutline &outline) {
  std::string bytes;
  nlohmann::json::to_msgpack(outline, bytes);
  return bytes;
}

PayloadOutline parseOutline(std::string_view bytes) {
  return nlohmann::json::from_msgpack(bytes).get<PayloadOutline>();
}

} // namespace tiletune::inline core
