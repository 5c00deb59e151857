#pragma once

#include "tuner/loop/Event.h"

namespace tiletune::inline tuner_cli {

/// The closing summary of one problem, for a person.
std::string describe(const Summary &summary);
/// "812.4 us (809.0 us to 816.1 us), 20.3 GB/s".
std::string describeSpeed(const Trial &trial, const Study &study);
/// One line on how the work was shared.
std::string describe(const std::vector<RunnerReport> &runners);

} // namespace tiletune::inline tuner_cli
