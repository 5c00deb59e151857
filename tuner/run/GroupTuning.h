#pragma once

#include "tuner/run/DeviceTuner.h"

namespace tiletune::inline tuner_run {

/// Tunes a problem whose space names groups: the whole with its default, then each group by itself,
/// and then the whole with the groups' winners.
Summary tuneInGroups(DeviceTuner &tuner, const SearchTask &whole);

} // namespace tiletune::inline tuner_run
