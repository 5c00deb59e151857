#pragma once

#include "core/Json.h"
#include "results/Records.h"

namespace tiletune::inline results {

/// A trial as every command prints it. Its keys are part of the public interface.
Json toJson(const TrialReport &report);

} // namespace tiletune::inline results
