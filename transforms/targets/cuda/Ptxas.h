#pragma once

// The CUDA Toolkit's assembler. Each function throws EnvironmentError if ptxas is missing.

#include "core/Protocol.h"

#include <filesystem>
#include <functional>

namespace tiletune::inline transforms_targets_cuda {

inline constexpr const char *toolkitAdvice =
    "install the CUDA Toolkit 12 or later and set CUDA_HOME to it, or run scripts/setup.sh, "
    "which fetches it from conda-forge";

/// Adds ptxas's path and version to `toolchain`.
void describePtxas(Toolchain &toolchain);

/// Assembles `ptx` into the kernel's code, and notes the resources of each launch.
std::optional<Failure> assemblePtx(const std::string &ptx, const std::string &arch, Kernel &kernel,
                                   const std::function<void(const std::string &)> &warn);

/// Looks beside ptxas first.
std::optional<std::filesystem::path> findLibdevice();

} // namespace tiletune::inline transforms_targets_cuda
