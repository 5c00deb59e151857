#pragma once

#include "core/Json.h"
#include "tuner/run/Options.h"

namespace tiletune::inline tuner_cli {

/// What `tune --json` prints. Its keys are part of the public interface.
Json toJson(const RunReport &report);

} // namespace tiletune::inline tuner_cli
