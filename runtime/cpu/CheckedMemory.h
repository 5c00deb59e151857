#pragma once

#include "runtime/cpu/ChunkRaces.h"

#include <functional>
#include <string>

namespace tiletune::inline runtime_cpu {

/// The buffers that a CPU kernel may access, and the chunk that is running. A faulty access throws
/// KernelFailure.
class CheckedMemory {
public:
  /// The arguments of a hook in core/AccessHooks.h.
  struct Access {
    accesshooks::Use use = accesshooks::Use::Read;
    Address address = 0;
    std::size_t laneBytes = 0;
    std::uint64_t lanes = 1;
    std::int64_t stride = 0;
  };

  /// `alive` is called every few milliseconds of work.
  explicit CheckedMemory(std::function<void()> alive) : alive(std::move(alive)) {}

  /// Replaces the buffers that it overlaps. One that is added in a chunk is that chunk's own, and
  /// lasts to its end. The readers of an input are not remembered. `name` must outlive the buffer.
  void add(std::string_view name, Address start, std::size_t bytes, bool isInput);
  void remove(Address start);

  void beginLoop();
  void beginChunk(std::int64_t number);
  void endChunk();

  void check(const Access &access);
  /// Checks the accesses of a loop, given those of its first iteration.
  void checkLoop(std::span<const Access> accesses, std::uint64_t iterations);

private:
  struct Buffer {
    std::string_view name;
    Address start = 0;
    std::size_t bytes = 0;
    bool isInput = false;
    bool isPrivate = false;
    std::unique_ptr<ChunkRaces::Shadow> shadow;
  };

  /// The buffer that holds the whole range, or null.
  Buffer *find(Address address, std::size_t bytes);
  Buffer *findForLoop(const Access &access, std::uint64_t iterations);
  bool mayRace(const Buffer &buffer, accesshooks::Use use) const;
  void checkRaces(Buffer &buffer, const Access &access);
  void count(std::uint64_t work);
  [[noreturn]] void failOutOfBounds(const Access &access) const;
  [[noreturn]] void failRace(const std::string &what) const;

  std::function<void()> alive;
  std::uint64_t workSinceAlive = 0;
  std::vector<Buffer> buffers; ///< By address.
  ChunkRaces races;
  std::int64_t loop = -1;
  std::optional<std::int64_t> chunk;
  std::vector<std::pair<Buffer *, Access>> racing; ///< Kept only for its capacity.
};

} // namespace tiletune::inline runtime_cpu
