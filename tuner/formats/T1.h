#pragma once

// T1, the autotuning community's format for a tuning problem.

#include "tuner/space/SpaceFile.h"

namespace tiletune::inline tuner_formats {

/// Its parameters and conditions, as a space with one problem and no MLIR. Throws InputError.
SpaceFile readT1(const Json &json, const std::filesystem::path &path);

} // namespace tiletune::inline tuner_formats
