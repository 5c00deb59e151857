#pragma once

#include <span>

namespace tiletune::inline results {

/// "TTun", in the header of every database.
inline constexpr int applicationId = 0x5454756e;

/// The SQL that takes format version i to i + 1, where an empty file is version 0. A step that has
/// been released never changes.
std::span<const char *const> migrations();

} // namespace tiletune::inline results
