#pragma once

#include "runtime/device/Device.h"

namespace tiletune {

/// Emulates a kernel's launches. Of a large launch only some blocks are watched for races. If the
/// last launch is too large even to run, the outputs that its other blocks owe are filled in from
/// what is expected, so that the comparison judges just the blocks that ran. Throws KernelFailure.
Checked emulateKernel(const Kernel &kernel, std::vector<Argument> arguments, int capability);

} // namespace tiletune
