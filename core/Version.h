#pragma once

#include "core/Target.h"

#include <string_view>

namespace tiletune::inline core {

std::string_view releaseVersion();

// The build makes these from digests of the sources behind each part.

/// Of all that a worker on another machine must agree in.
std::string_view protocolVersion();
std::string_view loweringVersion();
/// Of the code that verifies and times kernels on a device of this kind, and of no other.
std::string_view verifierVersion(const DeviceInfo &device);

} // namespace tiletune::inline core
