#pragma once

#include "transforms/targets/Backend.h"

namespace tiletune {

std::unique_ptr<Backend> makeCpuBackend(const Machine &machine);

} // namespace tiletune
