#pragma once

#include "core/Json.h"
#include "tuner/run/Options.h"

namespace tiletune {

/// What `tune --json` prints. Its keys are part of the public interface.
Json toJson(const RunReport &report);

} // namespace tiletune
