#pragma once

#include "core/AccessHooks.h"
#include "runtime/host/HostMemory.h"

#include <array>
#include <deque>
#include <optional>
#include <vector>

namespace tiletune::inline runtime_cpu {

/// Finds the races between the chunks of a parallel loop, which run one after the other. Two chunks
/// race if one writes a byte that the other accesses, unless both accesses are atomic, or both
/// chunks leave the same value and read the byte only after a write of their own, as overlapping
/// tiles do. If either reads it, the other must write it only once.
class ChunkRaces {
  /// What has been done to a line, with a bit for each byte.
  struct Uses {
    std::uint64_t readFirst; ///< Read by a chunk that had not written it.
    std::uint64_t written;
    std::uint64_t rewritten;
    std::uint64_t readBack;
    std::uint64_t atomic;
  };
  struct Line {
    std::uint64_t chunk; ///< The last that touched it; they are counted from 1, over all loops.
    Uses uses;           ///< By that chunk.
    Uses *earlier;       ///< By the loop's other chunks, if there were any.
  };

public:
  static constexpr std::size_t lineBytes = 64;

  /// The record of one buffer.
  class Shadow {
  public:
    Shadow(Address start, std::size_t bytes)
        : start(start), bytes(bytes), memory(((bytes / lineBytes) + 1) * sizeof(Line)) {}

  private:
    friend ChunkRaces;
    Address start;
    std::size_t bytes;
    HostMemory memory;
  };

  void beginLoop();
  void beginChunk() { ++chunk; }
  /// Records an access that has not been made yet. If it races, says what another chunk does to the
  /// same bytes; else null.
  const char *access(Shadow &shadow, accesshooks::Use use, Address address, std::size_t bytes);
  /// The first byte in which the chunk has left another value than an earlier chunk did.
  std::optional<Address> endChunk();

private:
  /// A line of which the chunk writes bytes that an earlier one wrote.
  struct Overlap {
    const Line *line;
    const std::byte *start;
    std::array<std::byte, lineBytes> before;
  };

  void takeOver(Line &line);
  void noteOverlap(const Shadow &shadow, const Line &line, std::size_t offset);
  static const char *record(Line &line, accesshooks::Use use, std::uint64_t bytes);

  std::uint64_t chunk = 0;
  std::uint64_t firstChunk = 1; ///< Of the running loop.
  std::deque<Uses> histories;
  std::vector<Overlap> overlaps;
};

} // namespace tiletune::inline runtime_cpu
