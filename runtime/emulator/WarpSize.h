#pragma once

#include "core/TargetTable.h"

namespace tiletune::inline runtime_emulator {

/// A constant, since PTX's lane masks and fragment layouts are defined for this size alone.
inline constexpr unsigned warpSize = GpuInfo{}.warpSize;

} // namespace tiletune::inline runtime_emulator
