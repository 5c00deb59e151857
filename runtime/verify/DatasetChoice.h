#pragma once

// The datasets that a payload's ops call for.

#include "runtime/verify/DatasetMaker.h"

namespace tiletune::inline runtime_verify {

/// Values of the usual size, with each choice of signs, and small integers on which sums are exact.
/// They have no tolerances yet.
void addScreeningDatasets(DatasetMaker &maker);

/// Zeros, ties, thresholds, NaN and infinities, and large and small values. Returns a sentence for
/// each kind that the payload allows, but on which right kernels could disagree.
std::vector<std::string> addUnusualDatasets(DatasetMaker &maker, const PayloadFacts &facts);

} // namespace tiletune::inline runtime_verify
