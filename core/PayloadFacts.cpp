#include "core/PayloadFacts.h"

#include <nlohmann/json.hpp>

namespace tiletune::inline core {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(OperandFacts, isRead, isWritten, low, high, isDivisor, isIndex,
                                   isSorted, isDistinct, needsPlainData, thresholds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Site, kind, place, combiner, extent, inner, total)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PayloadFacts, operands, sites, isPredictable, rounds,
                                   decidesWork, allowsNonFinite, addsMask, allowsLargeIntegers,
                                   allowsTies)

// MessagePack keeps infinities, which JSON's text does not.
std::string dumpFacts(const PayloadFacts &facts) {
  std::string bytes;
  nlohmann::json::to_msgpack(facts, bytes);
  return bytes;
}

PayloadFacts parseFacts(std::string_view bytes) {
  return nlohmann::json::from_msgpack(bytes).get<PayloadFacts>();
}

} // namespace tiletune::inline core
