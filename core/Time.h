#pragma once

#include <chrono>
#include <functional>

namespace tiletune::inline core {

using Micros = std::chrono::duration<double, std::micro>;
using Seconds = std::chrono::duration<double>;

/// Reads a monotonic time. Passed in wherever a test needs to control it.
using Clock = std::function<Seconds()>;

inline Seconds steadyNow() { return std::chrono::steady_clock::now().time_since_epoch(); }

} // namespace tiletune::inline core
