#pragma once

// An exported C file ends with a comment that holds its kernels once more, so that they can be
// loaded without a C compiler.

#include "core/Protocol.h"

#include <filesystem>

namespace tiletune::inline tuner_export {

std::string writeKernelAppendix(const std::vector<PackagedKernel> &kernels);

/// Throws InputError if the file has no such comment, or a damaged one.
std::vector<PackagedKernel> readKernelAppendix(const std::filesystem::path &source);

} // namespace tiletune::inline tuner_export
