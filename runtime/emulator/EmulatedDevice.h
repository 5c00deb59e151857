#pragma once

#include "runtime/device/Device.h"

namespace tiletune {

/// A GPU of the architecture `arch`, emulated on the host. It verifies, and cannot time.
std::unique_ptr<Device> openEmulatedDevice(const std::string &arch);

} // namespace tiletune
