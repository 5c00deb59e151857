#pragma once

// What the system says of this machine and of the share of it that the process may use.

#include <cstdint>
#include <string>

namespace tiletune::inline runtime_host {

/// The CPUs in the affinity mask, or fewer under a control group's quota.
int availableThreads();
/// The bytes that can still be allocated without swapping or passing a control group's limit.
double availableMemory();
std::int64_t lastLevelCacheBytes();
/// The maker's name for the CPU; empty if the system has none.
std::string cpuModelName();

} // namespace tiletune::inline runtime_host
