#pragma once

#include "runtime/emulator/DeviceProgram.h"
#include "runtime/emulator/EmulatedMemory.h"
#include "runtime/emulator/Fiber.h"

#include <deque>

namespace tiletune::inline runtime_emulator {

/// Runs the blocks of one launch, one at a time. A thread runs until it has to wait for others.
class EmulatedLaunch {
public:
  /// For DeviceProgram.
  static Imports hooks();

  /// `buffers` are the first regions of `memory()`. `parameters` are as for cuLaunchKernel.
  EmulatedLaunch(DeviceProgram &program, const Launch &launch, std::vector<Region> buffers,
                 void **parameters);

  std::int64_t blocks() const { return launch.grid[0] * launch.grid[1] * launch.grid[2]; }
  /// Blocks are counted with x changing fastest. Throws KernelFailure.
  void runBlock(std::int64_t block, CheckLevel checkLevel, AccessCounts &counts);
  const EmulatedMemory &memory() const { return deviceMemory; }

private:
  /// A cp.async that has started. Its data arrives only at the wait for its group.
  struct Copy {
    Address to;
    std::array<std::byte, 16> data;
    unsigned bytes;
    unsigned group;
  };

  struct Thread {
    enum class State : std::uint8_t { Ready, AwaitingWarp, AwaitingBlock, Ended };
    std::array<std::uint32_t, 5> registers{};
    State state = State::Ready;
    Fiber *fiber = nullptr;
    std::size_t site = 0; ///< Where it waits.
    Slots slots = nullptr;
    std::vector<Copy> copies;
    unsigned committedGroups = 0;
    std::array<std::uint32_t, warpSize> laneSyncedAt{};
  };

  struct Hooks;

  void runThread(std::size_t index);
  bool releaseWarp(std::size_t first);
  bool releaseLanes(std::size_t first, const Thread &leader);
  void syncLanes(std::size_t first, const Lanes &lanes);
  bool releaseBarrier();
  void wait(Thread::State state, Slots slots, std::size_t site);

  void access(AccessKind kind, Address address, std::size_t bytes, std::size_t alignment,
              std::size_t site, const std::byte *value = nullptr);
  void call(Slots slots, std::size_t site);
  void startCopy(const Operation &operation, Slots slots, std::size_t site);
  void completeCopies(unsigned belowGroup);
  [[noreturn]] void fail(Status status, std::size_t thread, const std::string &what,
                         const char *stage = nullptr) const;

  DeviceProgram &program;
  const Launch &launch;
  DeviceProgram::Entry entry;
  void **parameters;
  EmulatedMemory deviceMemory;
  std::vector<Thread> threads;
  std::deque<Fiber> fibers;
  std::vector<Fiber *> idleFibers;
  Accessor current;
  bool hasWarpBarriers = false;
  std::optional<KernelFailure> failure;
};

} // namespace tiletune::inline runtime_emulator
