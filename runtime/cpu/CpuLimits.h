#pragma once

// What the CPU's limits are measured with. Without AVX2 there is nothing.

#include "runtime/device/Device.h"
#include "runtime/host/ThreadPool.h"

namespace tiletune::inline runtime_cpu {

/// As in Device::loadTransfers.
std::vector<std::function<void()>> transfersOn(ThreadPool &pool, Transfer transfer,
                                               std::span<std::byte> buffer);

/// As in Device::findArithmeticPeak.
double measureArithmeticPeak(ThreadPool &pool, ElementType type);

} // namespace tiletune::inline runtime_cpu
