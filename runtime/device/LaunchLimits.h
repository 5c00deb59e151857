#pragma once

#include "core/Kernel.h"

namespace tiletune::inline runtime_device {

/// What a GPU allows of one launch.
struct LaunchLimits {
  Dim3 grid;
  Dim3 block;
  std::int64_t threads;
  std::int64_t sharedBytes; ///< Static and dynamic together.
};

/// Throws a KernelFailure that names the limit which `launch` passes. The driver would only say
/// "invalid value".
void checkLimits(const Launch &launch, const LaunchLimits &limits);

} // namespace tiletune::inline runtime_device
