#pragma once

// The kernel that compares a buffer with its expected contents on a GPU. It is a payload without a
// schedule, compiled like any candidate, so the emulator can run it too.

#include <string_view>

namespace tiletune::inline core {

/// The MLIR text. A comment in it describes the arguments.
std::string_view comparisonKernelSource();

} // namespace tiletune::inline core
