#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

namespace tiletune {

/// Who makes an access, and what has been ordered before it. A block's clock ticks at each barrier.
struct Accessor {
  std::uint32_t block = 0; ///< Counted from 1.
  std::uint16_t thread = 0;
  std::uint32_t time = 0;
  std::uint32_t blockSyncedAt = 0;
  /// When it last met each lane of its warp at a barrier.
  const std::array<std::uint32_t, 32> *metLaneAt = nullptr;
};

enum class AccessKind : std::uint8_t {
  Read,
  Write,
  SameValueWrite, ///< Leaves the memory as it was, so its order does not matter.
  Atomic,
};

/// Finds races in one buffer by remembering the last reader and writer of each piece. It does not
/// depend on the order in which the threads happen to run.
class RaceDetector {
public:
  struct Conflict {
    std::uint32_t block;
    std::uint16_t thread;
    bool wasWrite;
  };

  /// If `perBlock`, each block has the buffer to itself.
  RaceDetector(std::size_t pieces, bool perBlock)
      : pages((pieces / pageCells) + 1), perBlock(perBlock) {}

  /// Records an access, and gives the earlier one that it races with, if any.
  std::optional<Conflict> access(std::size_t piece, AccessKind kind, const Accessor &by);

  bool wasWritten(std::size_t piece) const {
    const std::unique_ptr<Page> &page = pages[piece / pageCells];
    return page && (*page)[piece % pageCells].writer.block != 0;
  }
  /// The first written piece from `piece` on; past the end if there is none.
  std::size_t nextWritten(std::size_t piece) const;
  std::size_t writtenPieces() const { return written; }
  std::size_t allocatedCells() const { return allocated; }

private:
  /// How far the accesses that a record stands for are spread.
  enum class Spread : std::uint8_t { Thread, Warp, Block, Grid };

  struct Record {
    std::uint32_t block = 0;
    std::uint32_t time = 0;
    std::uint16_t thread = 0;
    Spread spread = Spread::Thread;
    bool atomic = false;
  };
  struct Cell {
    Record writer;
    Record reader;
  };
  static constexpr std::size_t pageCells = 128;
  using Page = std::array<Cell, pageCells>;

  /// How far `record` is from `by`, if it is not ordered before it.
  std::optional<Spread> unordered(const Record &record, const Accessor &by) const;

  std::vector<std::unique_ptr<Page>> pages;
  bool perBlock;
  std::size_t written = 0;
  std::size_t allocated = 0;
};

} // namespace tiletune
