#pragma once

// The contract between a CUDA kernel's host build, which tune-compile makes, and the emulator.

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace tiletune::hostbuild {

/// A variable of the device code. Dynamic shared memory has the size 0.
struct Variable {
  std::byte *address;
  std::uint64_t bytes;
  std::uint64_t isShared;
};

struct Description {
  /// For each site that calls the emulator, the intrinsic's name; empty for a plain access.
  const char *const *sites;
  std::uint64_t siteCount;
  const Variable *variables;
  std::uint64_t variableCount;
  std::uint64_t granule;    ///< Every access covers whole, aligned pieces of this size.
  std::uint64_t stackBytes; ///< Of a thread's own variables.
  std::uint64_t hasAtomics; ///< Outside shared memory.
};

// Exports.
inline constexpr const char *descriptionSymbol = "tiletune_description";
/// Followed by a launch's function: `void(void **parameters)` runs one thread.
inline constexpr const char *entryPrefix = "tiletune_thread_";
/// `uint32_t[]`: the running thread's special registers, in the order of `registerNames`.
inline constexpr const char *registersSymbol = "tiletune_registers";

inline constexpr auto registerNames = std::to_array<std::string_view>(
    {"tid.x", "tid.y", "tid.z", "laneid", "warpid", "ctaid.x", "ctaid.y", "ctaid.z", "ntid.x",
     "ntid.y", "ntid.z", "nctaid.x", "nctaid.y", "nctaid.z", "warpsize"});
inline constexpr std::uint64_t maxDynamicSharedBytes = 256 << 10;

// Imports.
/// `void(address, uint64_t bytes, uint64_t alignment, uint64_t site)`, before a load.
inline constexpr const char *loadHook = "tiletune_load";
/// The same, before an atomic operation.
inline constexpr const char *atomicHook = "tiletune_atomic";
/// The same with a pointer to the value added, in place of a store.
inline constexpr const char *storeHook = "tiletune_store";
/// `void(uint64_t offset, uint64_t bytes, uint64_t size)`, before an access to a thread's own
/// array.
inline constexpr const char *localHook = "tiletune_local";
/// `void(uint64_t *slots, uint64_t site)`, in place of a call. The slots hold an argument each, and
/// afterwards the fields of the result.
inline constexpr const char *callHook = "tiletune_call";

} // namespace tiletune::hostbuild
