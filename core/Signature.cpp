#include "core/Signature.h"

#include <array>

namespace tiletune::inline core {
namespace {

struct ElementInfo {
  std::string_view name;
  std::size_t size;
};

constexpr std::array<ElementInfo, 11> elementInfos = {{{"i1", 1},
                                                       {"i8", 1},
                                                       {"i16", 2},
                                                       {"i32", 4},
                                                       {"i64", 8},
                                                       {"f16", 2},
                                                       {"bf16", 2},
                                                       {"f32", 4},
                                                       {"f64", 8},
                                                       {"f8E4M3FN", 1},
                                                       {"f8E5M2", 1}}};

} // namespace

std::string_view nameOf(ElementType type) {
  return elementInfos.at(static_cast<std::size_t>(type)).name;
}

std::size_t sizeOf(ElementType type) {
  return elementInfos.at(static_cast<std::size_t>(type)).size;
}

std::optional<ElementType> parseElementType(std::string_view name) {
  for (std::size_t i = 0; i < elementInfos.size(); ++i)
    if (elementInfos.at(i).name == name)
      return static_cast<ElementType>(i);
  return std::nullopt;
}

std::size_t Operand::elements() const {
  std::size_t count = 1;
  for (std::int64_t extent : shape)
    count *= static_cast<std::size_t>(extent);
  return count;
}

} // namespace tiletune::inline core
