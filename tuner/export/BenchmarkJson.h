#pragma once

#include "core/Json.h"
#include "results/Database.h"
#include "results/Records.h"

namespace tiletune::inline tuner_export {

/// The winners as Google Benchmark would report them, with each sample as a repetition.
Json benchmarkJson(Database &database, const std::vector<TrialReport> &winners);

} // namespace tiletune::inline tuner_export
