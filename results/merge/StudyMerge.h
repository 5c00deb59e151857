#pragma once

#include "results/merge/TrialMerge.h"

namespace tiletune::inline results {

/// Merges one of their studies, with its trials, samples, kernels and checks. Its `turn` is then
/// unique, but not yet in order.
void mergeStudy(MergeContext &context, const Row &study);

} // namespace tiletune::inline results
