#pragma once

#include "core/Target.h"

#include <vector>

namespace tiletune::inline transforms_targets_cpu {

/// Every feature that LLVM turns on for a CPU: those of its architecture and of its own list, and
/// those that they imply. An LlvmBackend must have accepted the machine.
std::vector<std::string> resolveCpuFeatures(const Machine &machine);

} // namespace tiletune::inline transforms_targets_cpu
