#pragma once

#include "runtime/Device.h"

namespace tiletune {

/// The first visible GPU. Throws EnvironmentError, with advice, if none answers.
std::unique_ptr<Device> openCudaDevice();

} // namespace tiletune
