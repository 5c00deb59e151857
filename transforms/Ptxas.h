#pragma once

// The CUDA Toolkit's assembler. Each function throws EnvironmentError if its tool is missing.

#include "core/Protocol.h"

#include <filesystem>

namespace tiletune {

/// Adds ptxas's path and version to `toolchain`.
void describePtxas(Toolchain &toolchain);

/// Assembles `ptx` into the kernel's code, and notes the resources of each launch.
std::optional<Failure> assemblePtx(const std::string &ptx, const std::string &arch, Kernel &kernel);

std::filesystem::path findLibdevice();

} // namespace tiletune
