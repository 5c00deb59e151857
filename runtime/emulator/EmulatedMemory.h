#pragma once

#include "runtime/emulator/AccessCounter.h"
#include "runtime/emulator/RaceDetector.h"

namespace tiletune::inline runtime_emulator {

/// A range that device code may access.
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

/// The memory of one launch. A faulty access throws KernelFailure.
class EmulatedMemory {
public:
  /// The site of an access that has been counted already.
  static constexpr std::size_t uncounted = SIZE_MAX;

  EmulatedMemory(std::vector<Region> all, std::size_t granule);

  /// Leaves NaNs in shared memory.
  void beginBlock(CheckLevel level);
  void endBlock(AccessCounts &counts) { counter.finishBlock(counts); }

  /// Checks an access that is about to be made. `value` is what a write will store. Returns false
  /// if the address is in no region, for `failOutOfBounds`.
  bool check(AccessKind kind, Address address, std::size_t bytes, std::size_t alignment,
             std::size_t site, const Accessor &by, const std::byte *value = nullptr);
  [[noreturn]] void failOutOfBounds(AccessKind kind, Address address, std::size_t bytes) const;

  std::size_t granuleBytes() const { return granule; }
  const RaceDetector &detector(std::size_t region) const { return detectors.at(region); }
  /// Grows with the time and the memory spent.
  std::uint64_t effort() const;
  std::uint64_t accesses() const { return accessCount; }

private:
  void track(std::size_t index, AccessKind kind, Address address, std::size_t bytes,
             const Accessor &by, const std::byte *value);

  std::vector<Region> regions;
  std::vector<RaceDetector> detectors;
  std::size_t granule;
  CheckLevel checkLevel = CheckLevel::Bounds;
  AccessCounter counter;
  std::uint64_t accessCount = 0;
};

inline std::byte *bytesAt(Address address) {
  return reinterpret_cast<std::byte *>(address); // NOLINT(performance-no-int-to-ptr)
}

} // namespace tiletune::inline runtime_emulator
