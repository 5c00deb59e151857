#pragma once

#include "runtime/device/Device.h"

namespace tiletune::inline runtime_cpu {

/// Runs a kernel's checked build once on this thread, with its chunks in order, so the verdict does
/// not depend on threads or timing. Throws KernelFailure at an access that is out of bounds or that
/// races. Calls `alive` often.
void runCheckedBuild(const std::string &object, const std::vector<Argument> &arguments,
                     const std::function<void()> &alive);

} // namespace tiletune::inline runtime_cpu
