#pragma once

#include "tuner/loop/LoopOptions.h"

namespace tiletune::inline tuner_loop {

/// Searches one problem until the budget or the space is spent, storing each trial as it ends. When
/// it is interrupted, it returns what it has.
Summary runTuningLoop(const LoopParts &parts, const LoopOptions &options);

} // namespace tiletune::inline tuner_loop
