#pragma once

#include "runtime/emulator/machine/Cluster.h"

namespace tiletune::inline runtime_emulator_instructions {

/// The mbarrier at a generic address. Throws KernelFailure unless `warp` is sure to find it
/// initialized.
Mbarrier &mbarrierAt(Warp &warp, Address address);

/// Counts arrivals, and bytes that are expected or, if negative, have come. That may end the phase.
void update(Mbarrier &mbarrier, std::int64_t arrivals, std::int64_t bytes);

} // namespace tiletune::inline runtime_emulator_instructions
