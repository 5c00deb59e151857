#pragma once

#include "tuner/search/Strategy.h"

namespace tiletune::inline tuner_search {

/// Models the speed with a Gaussian process and the failures with a forest, and asks for the
/// candidates from which it expects the most improvement. docs/search.md has an outline.
std::unique_ptr<Strategy> makeBayes(const ValidSet &valid, std::uint64_t seed,
                                    std::span<const PastRun> history);

} // namespace tiletune::inline tuner_search
