#pragma once

#include "runtime/device/Device.h"

namespace tiletune::inline runtime_emulator {

/// A GPU of the architecture `arch`, emulated on the host. It verifies, and cannot time. With
/// `allBlocks` it does not sample a large launch, and calls `alive` after each block.
std::unique_ptr<Device> openEmulatedDevice(const std::string &arch, bool allBlocks = false,
                                           std::function<void()> alive = {});

} // namespace tiletune::inline runtime_emulator
