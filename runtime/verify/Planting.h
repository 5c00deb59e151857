#pragma once

#include "runtime/verify/Distribution.h"

namespace tiletune::inline runtime_verify {

/// The iterations of a loop that a faulty kernel is likeliest to miss, the likeliest first: the
/// ends, then the edges of tiles.
std::vector<std::int64_t> edgesOf(std::int64_t extent);

/// In how many ways a reduction over `total` elements can run through an operand of this shape.
std::size_t countLayouts(std::int64_t total, const std::vector<std::int64_t> &shape);

/// The elements of an operand of this shape that get the planted value.
std::vector<std::size_t> placesOf(const Planting &planting, const std::vector<std::int64_t> &shape);

} // namespace tiletune::inline runtime_verify
