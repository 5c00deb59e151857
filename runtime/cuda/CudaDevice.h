#pragma once

#include "runtime/device/Device.h"

namespace tiletune::inline runtime_cuda {

// Both throw EnvironmentError, with advice, if the driver or the GPU does not answer.

/// The names of the visible GPUs.
std::vector<std::string> listCudaDevices();
std::unique_ptr<Device> openCudaDevice(int ordinal);

} // namespace tiletune::inline runtime_cuda
