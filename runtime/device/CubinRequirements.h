#pragma once

#include <optional>
#include <string>

namespace tiletune::inline runtime_device {

/// A cubin runs on its own major architecture, from its minor one up, and under a driver for its
/// ptxas's major version or a later one.
struct CubinRequirements {
  int major = 0;
  int minor = 0;
  bool exact = false;    ///< Code for sm_90a runs on no later chip.
  int driverVersion = 0; ///< As in 13000; 0 if the version of ptxas is unknown.
  std::string ptxas;     ///< Its version.

  bool runsOn(int gpuMajor, int gpuMinor) const {
    return gpuMajor == major && (exact ? gpuMinor == minor : gpuMinor >= minor);
  }
};

/// `toolchain` is the text of Toolchain::versions. Nothing if `arch` is not a CUDA architecture.
std::optional<CubinRequirements> cubinRequirements(const std::string &arch,
                                                   const std::string &toolchain);

} // namespace tiletune::inline runtime_device
