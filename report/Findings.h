#pragma once

#include "report/PageJson.h"
#include "report/StudyScan.h"

namespace tiletune {

/// The failure groups that the page names; the smaller ones are only counted.
inline constexpr std::size_t mostFailureGroups = 12;

/// What all the trials of a study say: how many ended in each status, how the search progressed,
/// which parameters matter, and why candidates failed. Thinning changes none of it.
Json findingsOf(const StudyScan &scan);

} // namespace tiletune
