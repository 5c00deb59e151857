#pragma once

#include <bit>
#include <cstdint>

namespace tiletune::inline runtime_emulator_machine {

inline constexpr unsigned warpSize = 32;

/// A bit for each lane of a warp.
using LaneMask = std::uint32_t;
inline constexpr LaneMask allLanes = UINT32_MAX;

inline unsigned firstOf(LaneMask lanes) { return std::countr_zero(lanes); }
inline bool hasLane(LaneMask lanes, unsigned lane) { return ((lanes >> lane) & 1U) != 0; }

template <typename Body>
void forLanes(LaneMask lanes, const Body &body) {
  for (; lanes != 0; lanes &= lanes - 1)
    body(firstOf(lanes));
}

} // namespace tiletune::inline runtime_emulator_machine
