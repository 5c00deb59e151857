#pragma once

#include "results/Records.h"

namespace tiletune::inline tuner_cli {

/// A trial in a list: its verdict and configuration, with its reason and launches below.
std::string describeBriefly(const Trial &trial);

/// All that is known of a trial, but for its samples.
std::string describeFully(const TrialReport &report);

} // namespace tiletune::inline tuner_cli
