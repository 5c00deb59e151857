#pragma once

#include "core/Protocol.h"
#include "tuner/Tuner.h"

namespace tiletune::inline tuner {

/// Throws EnvironmentError if this machine cannot run it, and InputError if its code is damaged.
CompiledKernel loadPackaged(const PackagedKernel &packaged);

} // namespace tiletune::inline tuner
