#pragma once

#include "runtime/emulator/machine/EmulatedMemory.h"
#include "runtime/emulator/machine/Registers.h"

namespace tiletune::inline runtime_emulator_machine {

class Cluster;
struct Block;

/// A cp.async that has started. Its data arrives only at the wait for its group.
struct PendingCopy {
  Address to;
  std::array<std::byte, 16> data;
  unsigned bytes;
  unsigned group;
};

/// What a warp has started and may wait for. Groups are counted from 1.
struct WarpQueues {
  std::array<unsigned, warpSize> copyGroups{};  ///< Each lane's committed groups of cp.async.
  std::array<unsigned, warpSize> storeGroups{}; ///< The same of TMA stores.
  /// For each lane that has started a TMA store, the agent of its reads. That of its writes
  /// follows.
  std::array<Agent, warpSize> storeAgents{};
  unsigned productGroups = 0;   ///< Of wgmma.
  unsigned endedProducts = 0;   ///< The groups that have been waited for.
  unsigned startedProducts = 0; ///< The group of the last wgmma.
  bool hasProductFence = false;
  std::uint64_t productTurn = 0;
  unsigned clusterArrivals = 0; ///< At barrier.cluster.
  unsigned clusterWaits = 0;
  LaneMask clusterLanes = 0;  ///< Those that have arrived in the present turn.
  unsigned registerLimit = 0; ///< After a setmaxnreg.
};

/// Runs the threads of one warp. Lanes that are at the same step run it together; those at the
/// earliest step go first, so that lanes which have parted meet again.
class Warp {
public:
  /// Where some lanes are.
  struct Path {
    std::uint32_t step;
    LaneMask lanes;
  };

  Warp(Cluster &cluster, Block &block, unsigned index, Agent agent);

  void start();
  /// Until all its lanes wait or have ended, or for a while. Returns whether any moved.
  bool run();
  const std::vector<Path> &paths() const { return running; }
  LaneMask liveLanes() const { return live; }
  /// Whether `here` has all of `needed` that have not ended.
  bool hasAll(LaneMask here, LaneMask needed = allLanes) const {
    return (needed & live & ~here) == 0;
  }

  /// A generic address.
  Address addressOf(const MemoryOperand &operand, unsigned lane) const {
    const std::uint64_t address = registers.get(operand.base, lane) + operand.offset;
    return windowOf(operand.space) +
           (operand.space > StateSpace::Global ? static_cast<std::uint32_t>(address) : address);
  }
  /// Checks an access of `lane`, and returns where the host has its bytes.
  std::byte *reach(Address address, const MemoryAccess &access, unsigned lane) {
    setLane(lane);
    return address >> windowShift < static_cast<Address>(StateSpace::Local)
               ? memory.reach(address, access, accessor)
               : reachPrivate(address, access, lane);
  }
  /// Names the thread in messages.
  void setLane(unsigned lane) {
    accessor.thread = firstThread + lane;
    accessor.laneSyncedAt = &laneSyncedAt[lane];
  }
  unsigned currentThread() const { return accessor.thread % maxThreadsPerBlock; }

  // What one lane releases or acquires holds for its whole warp.
  Epoch now() const { return accessor.epoch; }
  bool hasSeen(Epoch epoch) const { return epoch.agent == now().agent || seen.covers(epoch); }
  /// All that is ordered before the warp's next step.
  VectorClock past() const;
  void releaseInto(VectorClock &clock);
  void acquire(const VectorClock &clock);
  void acquire(Epoch epoch);
  void fenceAsyncProxy();
  void synchronizeLanes(LaneMask lanes);
  /// For an access by the async proxy in `epoch`, which this warp starts after `before`.
  Accessor asyncAccessor(Epoch epoch, const VectorClock &before, AccessKind kind) const;
  /// Whether the async proxy needs a fence to read the writes that follow.
  void setNeedsFence(bool needsFence);

  /// Until the wait for `group`, only moves and other wgmma operations may use the slots.
  void markInFlight(std::span<const Slot> slots, unsigned group) {
    inFlight.resize(2 * std::size_t{std::ranges::max(code.slots)});
    for (const Slot slot : slots)
      inFlight[placeOf(slot)] = group;
  }

  Cluster &cluster;
  Block &block;
  EmulatedMemory &memory;
  const unsigned index; ///< In its block.
  Registers registers;
  WarpQueues queues;
  std::array<std::vector<PendingCopy>, warpSize> copies;

private:
  static std::size_t placeOf(Slot slot) { return (2 * slot.index) + (slot.isWide ? 1 : 0); }
  std::uint64_t valueOf(const SpecialRegister &special, unsigned lane) const;
  bool runPath(std::size_t position);
  LaneMask activeLanes(const Step &step, LaneMask lanes) const;
  void branch(const Step &step, LaneMask lanes);
  void mergePaths();
  void checkInFlight(const Statement &statement);
  std::byte *reachPrivate(Address address, const MemoryAccess &access, unsigned lane);
  void tick();

  const Code &code;
  const unsigned firstThread; ///< As in Accessor.
  std::vector<Path> running;  ///< By step.
  LaneMask live = 0;
  unsigned jumpsLeft = 0;
  Accessor accessor;
  VectorClock seen;
  std::array<std::array<std::uint32_t, warpSize>, warpSize> laneSyncedAt{};
  bool hasSyncedLanes = false;
  std::vector<std::byte> localMemory;
  std::vector<unsigned> inFlight;
};

} // namespace tiletune::inline runtime_emulator_machine
