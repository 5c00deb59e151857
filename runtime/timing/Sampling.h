#pragma once

// How many samples to take, and in which order. Nothing here knows a device.

#include "core/Outcome.h"

#include <span>

namespace tiletune::inline runtime_timing {

/// Runs something once and says how long it took.
using Sampler = std::function<Micros()>;

/// Takes enough samples to tell whether a kernel may be among the best, and few of one that is
/// clearly slower.
Measurement screen(const Sampler &sample, std::optional<Micros> best, const Clock &clock);

/// Samples all of `samplers` equally often, in rounds of shuffled order, so that drift hits them
/// alike. Stops when the medians have converged or `allowance` is spent, but not before there are
/// enough samples for a 95% interval.
std::vector<Measurement> interleave(std::span<const Sampler> samplers, Seconds allowance,
                                    std::uint64_t seed, const Clock &clock);

} // namespace tiletune::inline runtime_timing
