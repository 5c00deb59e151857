#pragma once

#include "transforms/targets/Backend.h"

namespace tiletune {

std::unique_ptr<Backend> makeCudaBackend(const Machine &machine);

} // namespace tiletune
