#pragma once

#include "runtime/device/Device.h"

namespace tiletune::inline runtime_emulator {

/// A GPU of the architecture `arch`, emulated on the host. It verifies, and cannot time.
std::unique_ptr<Device> openEmulatedDevice(const std::string &arch);

} // namespace tiletune::inline runtime_emulator
