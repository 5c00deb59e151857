#pragma once

#include "report/StudyScan.h"

#include <functional>

namespace tiletune {

/// Offers each trial's index to `keep`, the most telling first, until it declines one: `pinned`,
/// an example of each failure, and the finalists; then in turns the fastest trial for each pair of
/// parameter values, the fastest of all, and an even sample.
/// Returns whether those kept give every heat map as all the trials would.
bool offerTrials(const StudyScan &scan, std::span<const RowId> pinned,
                 const std::function<bool(std::size_t)> &keep);

} // namespace tiletune
