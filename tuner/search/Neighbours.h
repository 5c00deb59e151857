#pragma once

// Steps from one configuration to others like it.

#include "tuner/space/ValidSet.h"

namespace tiletune::inline tuner_search {

/// Valid configurations that differ from `config` in one parameter; or in two, where a constraint
/// forbids changing the first alone. Of a parameter with many values, only some are taken.
std::vector<Config> neighbours(const ValidSet &valid, const Config &config, Random &random);

/// `config` with one parameter changed, more often to a nearby value. It may not be valid.
Config mutated(const Space &space, Config config, Random &random);

/// Each parameter from one of the two. It may not be valid.
Config crossed(Config first, const Config &second, Random &random);

} // namespace tiletune::inline tuner_search
