#pragma once

// The two regression gates.

#include "results/Database.h"
#include "tuner/loop/EventSink.h"
#include "tuner/run/Options.h"
#include "tuner/space/SpaceSource.h"

namespace tiletune::inline tuner_run {

/// Compiles each stored winner from the space's current files, and times it beside its stored code.
/// Throws InputError if there is no winner to check.
RegressionReport runRegression(const SpaceSource &space, const TunerOptions &tuner,
                               const RegressOptions &options);

/// Compares the stored times of two databases' winners. Throws InputError if they have no problem
/// in common.
RegressionReport compareDatabases(Database &baseline, Database &newer, const Filter &filter,
                                  double threshold, EventSink &events);

} // namespace tiletune::inline tuner_run
