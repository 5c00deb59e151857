#pragma once

// The check of the check: the reference commits typical faults, and some dataset must expose each.

#include "runtime/verify/DatasetMaker.h"

namespace tiletune::inline runtime_verify {

/// Adds datasets until every fault is exposed, or no more are worth trying. Returns a sentence for
/// each fault that is left. Throws InputError if a kernel that writes only zeros could pass.
std::vector<std::string> exposeFaults(DatasetMaker &maker, ReferenceProgram &program);

/// Distributions for a payload that the usual ones do not suit, the likeliest to help first.
std::vector<Distribution> otherDistributions(const DatasetMaker &maker, const PayloadFacts &facts);

} // namespace tiletune::inline runtime_verify
