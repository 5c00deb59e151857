#pragma once

#include "runtime/emulator/machine/EpochSets.h"

#include <memory>
#include <optional>

namespace tiletune::inline runtime_emulator_machine {

enum class AccessKind : std::uint8_t {
  Read,
  Write,
  SameValueWrite, ///< Leaves the memory as it was, so its order does not matter.
  Atomic,
};

/// Finds races in one buffer by remembering the last readers and writers of each granule, the
/// smallest unit that the kernel accesses. It does not depend on the order in which the threads
/// happen to run.
class RaceDetector {
public:
  struct Conflict {
    std::uint32_t cluster; ///< These two are those of the last access, as in Accessor.
    std::uint16_t thread;
    std::optional<Epoch> epoch; ///< Of the unordered access, if it is of the same cluster.
    bool wasWrite;
  };

  /// If `perCluster`, each cluster finds the buffer new.
  RaceDetector(std::size_t granules, bool perCluster, EpochSets &sets)
      : pages((granules / pageCells) + 1), perCluster(perCluster), sets(&sets) {}

  /// Records an access, and gives the earlier one that it races with, if any.
  std::optional<Conflict> access(std::size_t granule, AccessKind kind, const Accessor &by);

  bool wasWritten(std::size_t granule) const {
    const std::unique_ptr<Page> &page = pages[granule / pageCells];
    return page && (*page)[granule % pageCells].writers.cluster != 0;
  }
  /// The first written granule from `granule` on; past the end if there is none.
  std::size_t nextWritten(std::size_t granule) const;
  std::size_t writtenGranules() const { return written; }
  std::size_t allocatedCells() const { return allocated; }

private:
  /// Accesses that are not ordered among themselves. Of threads it knows only the last.
  struct Record {
    std::uint32_t cluster = 0;
    EpochSets::Set epochs = EpochSets::empty; ///< Valid while that cluster runs.
    std::uint16_t thread = 0;
    bool hasOtherLanes : 1 = false;
    bool hasOtherClusters : 1 = false;
    bool isAtomic : 1 = false;
  };
  struct Cell {
    Record writers;
    Record readers;
  };
  static constexpr std::size_t pageCells = 128;
  using Page = std::array<Cell, pageCells>;

  bool isOfOtherCluster(const Record &record, const Accessor &by) const;
  bool isOfOtherLane(const Record &record, const Accessor &by) const;
  bool isUnordered(const Record &record, const Accessor &by) const;
  Conflict conflictWith(const Record &record, const Accessor &by, bool wasWrite) const;
  Record extended(const Record &record, const Accessor &by) const;

  std::vector<std::unique_ptr<Page>> pages;
  bool perCluster;
  EpochSets *sets;
  std::size_t written = 0;
  std::size_t allocated = 0;
};

} // namespace tiletune::inline runtime_emulator_machine
