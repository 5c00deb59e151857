#pragma once

#include "runtime/verify/Reference.h"

namespace tiletune::inline runtime_verify {

/// Widens the errors that correct kernels may have by what tensor cores add.
void allowForTensorCores(Arithmetic &arithmetic);

/// Gives each written operand of each dataset its tolerance, and warns if none is strict. The
/// datasets are of both signs, negative and positive, then perhaps ternary. `evaluate` runs the
/// payload.
void chooseTolerances(Reference &reference, const Prepare &request,
                      const std::function<Contents(const Contents &)> &evaluate,
                      const Notify &notify);

} // namespace tiletune::inline runtime_verify
