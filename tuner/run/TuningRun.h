#pragma once

#include "tuner/run/Options.h"
#include "tuner/space/SpaceSource.h"

namespace tiletune::inline tuner_run {

/// Tunes each problem of a space on each model of device that the options ask for; or, with
/// `check`, only verifies the candidates. Throws InputError and EnvironmentError.
RunReport runTuning(const SpaceSource &space, const TunerOptions &tuner, const TuneOptions &tuning,
                    std::optional<CheckMode> check);

} // namespace tiletune::inline tuner_run
