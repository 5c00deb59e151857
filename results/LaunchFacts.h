#pragma once

#include "core/Kernel.h"
#include "core/Outcome.h"

namespace tiletune::inline results {

/// The JSON that a trial keeps of its kernel's launches; empty if there are none. `counts` are the
/// emulator's, for each launch, or none.
std::string dumpLaunchFacts(const Kernel &kernel, const std::vector<AccessCounts> &counts);

/// A line for each launch in that JSON.
std::vector<std::string> describeLaunchFacts(const std::string &facts);

} // namespace tiletune::inline results
