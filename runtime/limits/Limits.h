#pragma once

#include "core/Protocol.h"
#include "runtime/device/Device.h"

namespace tiletune::inline runtime_limits {

/// Each bandwidth is that of the fastest sample of the fastest way that the device has. They stay
/// unknown if it has no room for the data. It calls `alive` often.
DeviceLimits measureLimits(Device &device, const MeasureLimits &request, CacheMode cache,
                           const std::function<void()> &alive);

} // namespace tiletune::inline runtime_limits
