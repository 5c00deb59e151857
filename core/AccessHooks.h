#pragma once

// The contract between a CPU kernel's checked build, which tune-compile makes, and the runner's
// access check. The build exports cpuEntrySymbol as the kernel does, and imports the hooks below.
// Every argument of a hook has 64 bits.

#include <cstdint>

namespace tiletune::accesshooks {

enum class Use : std::uint8_t {
  Read,
  Write,
  Atomic,
  Fetch, ///< Reads bytes whose values are not all used, so only its bounds matter.
};

enum class Storage : std::uint8_t { Constant, Global, Stack, Workspace };

/// Bit i of `lanes` says whether lane i is active. An access with no mask is a single lane.
inline constexpr unsigned maxLanes = 64;

/// `void(use, address, laneBytes, lanes)`, before an access to adjacent lanes.
inline constexpr const char *accessHook = "tiletune_access";
/// `void(use, addresses, laneBytes, lanes)`, before a gather or a scatter.
inline constexpr const char *scatteredHook = "tiletune_scattered";
/// `void(use, address, laneBytes, lanes, stride)`, before a loop, for each access of its first
/// iteration in turn. The address moves by `stride` bytes an iteration.
inline constexpr const char *stridedHook = "tiletune_strided";
/// `void(iterations)`, after those. The loop then calls no hook.
inline constexpr const char *loopHook = "tiletune_loop";
/// `void(storage, address, bytes)`, for a buffer that the code may access from now on. It replaces
/// any that it overlaps, so the first buffer in the workspace replaces the workspace.
inline constexpr const char *bufferHook = "tiletune_buffer";

/// What is left free beside a buffer, so that a stray access does not land in its neighbour.
inline constexpr std::uint64_t paddingBytes = 4096;

} // namespace tiletune::accesshooks
