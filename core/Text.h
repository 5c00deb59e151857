#pragma once

#include "core/Time.h"

#include <string>
#include <string_view>
#include <vector>

namespace tiletune::inline core {

/// "; did you mean 'x'?" if one of `known` is close to `name`, else "; expected one of: ...".
std::string suggestion(std::string_view name, const std::vector<std::string> &known);

/// Replaces control characters, so that users' text cannot drive a terminal. Keeps newlines and
/// tabs only if `multiline`.
std::string printable(std::string_view text, bool multiline = false);

/// Cuts `text` to about `limit` bytes, at a character boundary, and marks the cut.
std::string abbreviate(std::string_view text, std::size_t limit);

std::string_view trim(std::string_view text);

/// Three or four significant digits in a fitting unit: "812.4 us", "13.25 ms".
std::string formatTime(Micros time);
/// "128 MiB".
std::string formatBytes(double bytes);

} // namespace tiletune::inline core
