#pragma once

#include "runtime/verify/ReferenceProgram.h"

namespace tiletune::inline runtime_verify {

/// Widens the errors that correct kernels may have by what tensor cores add.
void allowForTensorCores(Arithmetic &arithmetic);

/// Gives each written operand of the screening datasets its tolerance, from the payload's ops. The
/// datasets are of both signs, negative and positive, then perhaps ternary; any may be missing.
/// Returns a sentence if no tolerance is strict.
std::optional<std::string> deriveTolerances(std::vector<Dataset> &datasets, const Prepare &request,
                                            ReferenceProgram &program);

/// Gives each written operand of any dataset its tolerance, from what noise in the reference's
/// rounding does to it. Returns false if noise turns a result into a NaN or an infinity, or back,
/// so that right kernels could disagree altogether. `usual` is the first screening dataset, or
/// null.
bool measureTolerances(Dataset &dataset, const Dataset *usual, const Prepare &request,
                       ReferenceProgram &program);

} // namespace tiletune::inline runtime_verify
