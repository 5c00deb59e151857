#pragma once

#include "core/Protocol.h"

namespace tiletune::inline tuner_space {

/// The text with the same length and lines, but with comments as spaces, the inside of each string
/// as _, and each `${...}` as ${___}. Throws InputError if one of those is not closed.
std::string maskOf(const Source &source);

/// "file:line:column".
std::string placeIn(const Source &source, std::size_t offset);

} // namespace tiletune::inline tuner_space
