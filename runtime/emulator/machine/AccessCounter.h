#pragma once

#include "core/Outcome.h"
#include "runtime/device/Device.h"
#include "runtime/emulator/machine/Lanes.h"

#include <algorithm>
#include <bit>
#include <map>

namespace tiletune::inline runtime_emulator_machine {

/// Puts the threads' accesses together into their warps' requests, and counts what those cost.
/// The nth time that each lane executes one site makes one request.
class AccessCounter {
public:
  struct MemoryAccess {
    Address address = 0;
    std::uint32_t bytes = 0;
    std::uint32_t alignment = 0;
    bool isShared = false;
    bool isWrite = false;
  };

  void record(std::size_t site, unsigned thread, const MemoryAccess &access);
  /// Adds what has been recorded of one block to `counts`, and forgets it.
  void finishBlock(AccessCounts &counts);

private:
  struct Requests {
    std::array<std::uint8_t, warpSize> seen{};
    std::vector<std::array<MemoryAccess, warpSize>> list;
  };

  std::map<std::pair<std::size_t, unsigned>, Requests> bySiteAndWarp;
};

/// The widest access that a GPU can start with, for `bytes` at `alignment`.
inline std::uint64_t firstAccessBytes(std::uint64_t bytes, std::uint64_t alignment) {
  return std::min({std::bit_floor(bytes), alignment, std::uint64_t{16}});
}

} // namespace tiletune::inline runtime_emulator_machine
