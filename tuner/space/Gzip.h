#pragma once

#include <string>
#include <string_view>

namespace tiletune {

inline bool isGzip(std::string_view bytes) { return bytes.starts_with("\x1f\x8b"); }

/// Unpacks the file `name`, and stops once it has more than `maxBytes`. Throws InputError if it is
/// damaged or cut short.
std::string gunzip(std::string_view bytes, const std::string &name, std::size_t maxBytes);

} // namespace tiletune
