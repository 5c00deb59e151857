#pragma once

#include "tuner/loop/Summary.h"
#include "tuner/workers/RunnerPool.h"

namespace tiletune {

/// The closing summary of one problem, for a person.
std::string describe(const Summary &summary);
/// There is at least one.
std::string describe(const std::vector<WarmStartSource> &sources);

/// "copy3d D0=256 on AMD EPYC (cpu, 2 threads, cold cache)", fit for a terminal.
std::string headingOf(const Study &study);
/// "812.4 us (809.0 us to 816.1 us), 20.3 GB/s".
std::string describeSpeed(const Trial &trial, const Study &study);
/// One line on how the work was shared.
std::string describe(const std::vector<RunnerTally> &runners);

} // namespace tiletune
