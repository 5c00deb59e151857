#include "runtime/verify/Distribution.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace tiletune::inline runtime_verify {

std::string describe(const Distribution &distribution) {
  constexpr auto names = std::to_array<std::string_view>(
      {"random data", "data of both signs", "all-negative data", "all-positive data",
       "small integers", "zeros", "ones", "data with zeros and ties",
       "values around the payload's constants", "large integers", "the given data"});
  if (distribution.planting)
    return "data with deciding elements at the ends and at tile edges";
  if (!distribution.nonFinite.empty())
    return fmt::format("data {} {}", distribution.nonFiniteShare < 1 ? "with" : "that is all",
                       fmt::join(distribution.nonFinite, ", "));
  std::string text(names.at(static_cast<std::size_t>(distribution.kind)));
  if (distribution.only)
    text += fmt::format(" in argument {}, and {} in the others", *distribution.only,
                        names.at(static_cast<std::size_t>(distribution.others)));
  if (const double scale = distribution.scale == 1 ? distribution.integerScale : distribution.scale;
      scale != 1)
    text += fmt::format(", scaled by {:.3g}", scale);
  return text;
}

} // namespace tiletune::inline runtime_verify
