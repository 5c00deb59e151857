#pragma once

#include "runtime/emulator/machine/AccessCounter.h"
#include "runtime/emulator/machine/RaceDetector.h"

namespace tiletune::inline runtime_emulator_machine {

inline std::byte *bytesAt(Address address) {
  return reinterpret_cast<std::byte *>(address); // NOLINT(performance-no-int-to-ptr)
}

/// A range of generic addresses that device code may access.
struct Region {
  enum class Kind : std::uint8_t {
    Global,
    Input, ///< Global, and not meant to be written, so its readers are not remembered.
    Shared,
  };
  std::string name;
  Address start = 0;
  std::size_t bytes = 0;
  Kind kind = Kind::Global;
};

/// What is checked in a block. Bounds and alignment are always checked.
enum class CheckLevel : std::uint8_t {
  Bounds,
  Writes, ///< Remembers the writes to global memory, and no other access.
  Races,
  RacesAndCounts,
};

struct MemoryAccess {
  /// The site of an access that is not counted.
  static constexpr std::size_t uncounted = SIZE_MAX;

  AccessKind kind = AccessKind::Read;
  std::size_t bytes = 0;
  std::size_t alignment = bytes;
  std::size_t site = uncounted;
  const std::byte *value = nullptr; ///< What a write will store; may be null.
};

/// The global and shared memory of one launch. A faulty access throws KernelFailure.
class EmulatedMemory {
public:
  EmulatedMemory(std::vector<Region> regions, std::size_t globalGranule, std::size_t sharedGranule);

  /// Leaves NaNs in shared memory. The first `warps` agents are the cluster's warps.
  void beginCluster(CheckLevel level, Agent warps);
  void endCluster(AccessCounts &counts) { counter.finishBlock(counts); }
  /// `name` is for messages, as in "a wgmma".
  Agent addAgent(const char *name);
  const char *nameOf(Agent agent) const { return agentNames[agent]; }
  /// Fences are not modelled, so from now on a race may be none.
  void noteFence() { hasFences = true; }
  /// See EpochSets.
  void changeAccessor() { sets.changeAccessor(); }

  /// Checks an access that is about to be made, and returns where the host has its bytes.
  std::byte *reach(Address address, const MemoryAccess &access, const Accessor &by) {
    Area &area = find(address, access);
    if (checkLevel != CheckLevel::Bounds)
      track(area, address, access, by);
    return area.data + (address - area.region.start);
  }
  /// The same for an access that cannot race.
  std::byte *reach(Address address, const MemoryAccess &access) {
    const Area &area = find(address, access);
    return area.data + (address - area.region.start);
  }

  std::size_t granuleBytes() const { return globalGranule; }
  const RaceDetector &detector(std::size_t region) const { return areas.at(region).detector; }
  /// Grows with the time and the memory spent.
  std::uint64_t effort() const;
  std::uint64_t accesses() const { return accessCount; }

private:
  struct Area {
    Region region;
    std::byte *data;
    std::size_t granule;
    RaceDetector detector;

    bool holds(Address address, std::size_t bytes) const {
      return address - region.start < region.bytes &&
             address - region.start + bytes <= region.bytes;
    }
  };

  Area &find(Address address, const MemoryAccess &access) {
    ++accessCount;
    if (!last || !last->holds(address, access.bytes) || (address & (access.alignment - 1)) != 0)
      last = &search(address, access);
    return *last;
  }
  Area &search(Address address, const MemoryAccess &access);
  void track(Area &area, Address address, const MemoryAccess &access, const Accessor &by);
  std::string describe(const RaceDetector::Conflict &conflict, const Accessor &by) const;

  EpochSets sets;
  std::vector<Area> areas;
  Area *last = nullptr;
  std::vector<std::byte> shared;
  std::vector<const char *> agentNames;
  Agent warpAgents = 0;
  std::size_t globalGranule;
  CheckLevel checkLevel = CheckLevel::Bounds;
  bool hasFences = false;
  AccessCounter counter;
  std::uint64_t accessCount = 0;
};

} // namespace tiletune::inline runtime_emulator_machine
