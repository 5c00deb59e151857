#pragma once

#include "tuner/loop/LoopOptions.h"

namespace tiletune {

/// Searches one problem until the budget or the space is spent, storing each trial as it ends. When
/// it is interrupted, it returns what it has.
Summary runTuningLoop(const LoopParts &parts, const LoopOptions &options);

} // namespace tiletune
