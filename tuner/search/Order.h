#pragma once

#include "tuner/space/ValidSet.h"

#include <functional>

namespace tiletune::inline tuner_search {

/// Gives the configurations of a space one by one, then nothing.
using Order = std::function<std::optional<Config>()>;

/// Each configuration once, with the last parameters changing fastest where no constraint ties
/// them.
Order listedOrder(const ValidSet &valid);
/// Each configuration once, at random.
Order randomOrder(const ValidSet &valid, std::uint64_t seed);

} // namespace tiletune::inline tuner_search
