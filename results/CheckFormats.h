#pragma once

// A gate's results, for programs and for CI systems. Names and reasons stay text in each.

#include "core/Json.h"
#include "results/Checks.h"

namespace tiletune::inline results {

/// "1.103 (1.091 to 1.118)"; empty without a ratio.
std::string describeRatio(const Check &check);

Json checksToJson(std::span<const Check> checks, std::span<const std::string> unchecked,
                  double threshold);
std::string checksToMarkdown(std::span<const Check> checks, std::span<const std::string> unchecked,
                             double threshold);
std::string checksToJunit(std::span<const Check> checks, std::span<const std::string> unchecked,
                          double threshold);

} // namespace tiletune::inline results
