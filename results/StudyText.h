#pragma once

#include "results/Records.h"

namespace tiletune::inline results {

/// "copy3d D0=8 on AMD EPYC (cpu, 2 threads, cold cache)".
std::string headingOf(const Study &study);

} // namespace tiletune::inline results
