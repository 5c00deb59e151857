#pragma once

#include "runtime/emulator/machine/Warp.h"

#include <deque>
#include <map>

namespace tiletune::inline runtime_emulator_machine {

/// One of a block's 16 barriers, or the cluster's.
struct Barrier {
  std::uint32_t turn = 0; ///< How often it has completed.
  unsigned arrived = 0;   ///< Threads.
  unsigned expected = 0;
  std::size_t site = 0; ///< Of the first arrival,
  unsigned thread = 0;  ///< and its thread.
  std::uint32_t waitingWarps = 0;
  std::vector<Epoch> arrivals;     ///< Kept only for a barrier of a part of the block,
  std::vector<Epoch> lastArrivals; ///< with those of the turn before.
  VectorClock released;
};

struct Mbarrier {
  std::int64_t count = 0;
  std::int64_t pendingArrivals = 0;
  std::int64_t pendingBytes = 0;
  std::uint32_t phase = 0;
  Agent copies = 0;      ///< The TMA loads that complete on it. Their time is their phase plus 1.
  VectorClock released;  ///< By the arrivals so far.
  VectorClock completed; ///< By those of the completed phases.
  Epoch initialized;
  const Warp *initializer = nullptr;
  /// How often the initializer had arrived at the cluster's barrier by its fence.mbarrier_init.
  std::optional<unsigned> fencedAfter;
};

/// Four warps, which start a wgmma together.
struct Warpgroup {
  std::uint64_t turn = 0; ///< How many they have started.
  unsigned arrived = 0;
  std::size_t site = 0;
  Agent agent = 0; ///< 0 before the first.
};

struct Block {
  unsigned rank = 0;
  std::deque<Warp> warps;
  std::array<Barrier, 16> barriers;
  std::array<Warpgroup, 8> warpgroups;
  std::int64_t freeRegisters = 0; ///< For each lane: what setmaxnreg has given back.
  /// The accesses to its shared memory that are not its own threads'. It must outlive them.
  VectorClock visits;
};

/// Runs the blocks of one cluster side by side; without clusters, one block. Throws KernelFailure.
class Cluster {
public:
  /// `given` are as for cuLaunchKernel.
  Cluster(const Code &code, const Launch &launch, EmulatedMemory &memory, void *const *given);

  /// The clusters are counted with x changing fastest.
  void run(std::int64_t number, CheckLevel level, AccessCounts &counts);

  std::int64_t firstBlock() const { return first; }
  unsigned threadsPerBlock() const {
    return static_cast<unsigned>(launch.block[0] * launch.block[1] * launch.block[2]);
  }
  /// The block whose shared memory has that generic address.
  Block &ownerOf(Address address);

  const Code &code;
  const Launch &launch;
  EmulatedMemory &memory;
  std::vector<std::byte> parameters;
  std::deque<Block> blocks;
  std::map<Address, Mbarrier> mbarriers;
  Barrier barrier;
  VectorClock barrierCompleted;
  unsigned liveThreads = 0;

private:
  void start(CheckLevel level);
  bool runWarps();
  [[noreturn]] void failStuck() const;
  void checkVisits(const Block &block) const;
  [[noreturn]] void fail(const Warp &warp, unsigned thread, const KernelFailure &failure) const;

  std::int64_t first = 0;
};

} // namespace tiletune::inline runtime_emulator_machine
