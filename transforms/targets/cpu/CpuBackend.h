#pragma once

#include "transforms/targets/Backend.h"

namespace tiletune::inline transforms_targets_cpu {

std::unique_ptr<Backend> makeCpuBackend(const Machine &machine);

} // namespace tiletune::inline transforms_targets_cpu
