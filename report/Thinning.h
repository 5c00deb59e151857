#pragma once

#include "report/StudyScan.h"

#include <functional>

namespace tiletune::inline report {

/// Offers each trial's index to `keep`, the most informative first, until it returns false:
/// `pinned`, an example of each failure, and the finalists; then, interleaved, the fastest trial
/// for each pair of parameter values, the fastest of all, and an even sample. Returns whether the
/// kept trials give the same heat maps as all the trials would.
bool offerTrials(const StudyScan &scan, std::span<const RowId> pinned,
                 const std::function<bool(std::size_t)> &keep);

} // namespace tiletune::inline report
