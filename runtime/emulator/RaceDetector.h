#pragma once

#include "runtime/emulator/WarpSize.h"

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

namespace tiletune::inline runtime_emulator {

/// The thread that makes an access, and what has been ordered before it. A block's clock ticks at
/// each barrier.
struct Accessor {
  std::uint32_t block = 0; ///< Counted from 1.
  std::uint16_t thread = 0;
  std::uint32_t time = 0;
  std::uint32_t blockSyncedAt = 0;
  /// When it last synchronized with each lane of its warp.
  const std::array<std::uint32_t, warpSize> *laneSyncedAt = nullptr;
};

enum class AccessKind : std::uint8_t {
  Read,
  Write,
  SameValueWrite, ///< Leaves the memory as it was, so its order does not matter.
  Atomic,
};

/// Finds races in one buffer by remembering the last reader and writer of each granule, the
/// smallest unit that the kernel accesses. It does not depend on the order in which the threads
/// happen to run.
class RaceDetector {
public:
  struct Conflict {
    std::uint32_t block;
    std::uint16_t thread;
    bool wasWrite;
  };

  /// If `perBlock`, each block has the buffer to itself.
  RaceDetector(std::size_t granules, bool perBlock)
      : pages((granules / pageCells) + 1), perBlock(perBlock) {}

  /// Records an access, and gives the earlier one that it races with, if any.
  std::optional<Conflict> access(std::size_t granule, AccessKind kind, const Accessor &by);

  bool wasWritten(std::size_t granule) const {
    const std::unique_ptr<Page> &page = pages[granule / pageCells];
    return page && (*page)[granule % pageCells].writer.block != 0;
  }
  /// The first written granule from `granule` on; past the end if there is none.
  std::size_t nextWritten(std::size_t granule) const;
  std::size_t writtenGranules() const { return written; }
  std::size_t allocatedCells() const { return allocated; }

private:
  /// The narrowest scope that holds all the accesses which a record stands for.
  enum class Scope : std::uint8_t { Thread, Warp, Block, Grid };

  struct Record {
    std::uint32_t block = 0;
    std::uint32_t time = 0;
    std::uint16_t thread = 0;
    Scope scope = Scope::Thread;
    bool atomic = false;
  };
  struct Cell {
    Record writer;
    Record reader;
  };
  static constexpr std::size_t pageCells = 128;
  using Page = std::array<Cell, pageCells>;

  /// The scope that `record` shares with `by`, if it is not ordered before it.
  std::optional<Scope> unordered(const Record &record, const Accessor &by) const;

  std::vector<std::unique_ptr<Page>> pages;
  bool perBlock;
  std::size_t written = 0;
  std::size_t allocated = 0;
};

} // namespace tiletune::inline runtime_emulator
