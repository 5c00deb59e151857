#pragma once

#include "transforms/targets/Backend.h"

namespace tiletune::inline transforms_targets_cuda {

std::unique_ptr<Backend> makeCudaBackend(const Machine &machine);

} // namespace tiletune::inline transforms_targets_cuda
