#pragma once

#include "core/TargetTable.h"

namespace tiletune::inline core {

/// The metrics of a GPU kernel. Of several launches, the worst counts for each.
CodeMetrics metricsOf(const std::vector<Launch> &launches, const GpuInfo &gpu);

} // namespace tiletune::inline core
