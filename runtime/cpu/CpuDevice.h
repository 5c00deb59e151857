#pragma once

#include "runtime/device/Device.h"

namespace tiletune::inline runtime_cpu {

/// This machine's CPU. Kernels get at most `threads` threads; 0 means all that the process may use.
std::unique_ptr<Device> openCpuDevice(int threads);

} // namespace tiletune::inline runtime_cpu
