#pragma once

#include "tuner/search/Strategy.h"

namespace tiletune::inline tuner_search {

/// Breeds the fastest configurations so far. The winners of `history` are among the founders.
std::unique_ptr<Strategy> makeGenetic(const ValidSet &valid, std::uint64_t seed,
                                      std::span<const PastRun> history);

} // namespace tiletune::inline tuner_search
