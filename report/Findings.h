#pragma once

#include "report/PageJson.h"
#include "report/StudyScan.h"

namespace tiletune::inline report {

/// The failure groups that the page names; the smaller ones are only counted.
inline constexpr std::size_t mostFailureGroups = 12;

/// Statistics over all the trials of a study: how many ended in each status, how the search
/// progressed, which parameters matter, and why candidates failed. Thinning changes none of it.
/// `validConfigs` is the size of the space, or 0 if that is unknown.
Json findingsOf(const StudyScan &scan, double validConfigs);

} // namespace tiletune::inline report
