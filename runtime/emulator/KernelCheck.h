#pragma once

#include "runtime/device/Device.h"

namespace tiletune::inline runtime_emulator {

/// Emulates a kernel's launches. Of a large launch only a sample of the blocks is checked for
/// races. If the last launch is too large even to run, the outputs of its other blocks are filled
/// in from the reference, so that the comparison covers just the blocks that ran. Throws
/// KernelFailure.
Checked emulateKernel(const Kernel &kernel, std::vector<Argument> arguments, int capability);

} // namespace tiletune::inline runtime_emulator
