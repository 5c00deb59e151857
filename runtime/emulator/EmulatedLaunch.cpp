#include "runtime/emulator/EmulatedLaunch.h"

#include "core/Text.h"

#include <fmt/format.h>

namespace tiletune::inline runtime_emulator {
namespace {

/// Tells an instruction that the emulator lacks from a fault of the candidate.
constexpr const char *emulatorGapStage = "emulate";

thread_local EmulatedLaunch *running = nullptr;

std::vector<Region> withVariables(std::vector<Region> regions, const DeviceProgram &program,
                                  const Launch &launch) {
  const hostbuild::Description &description = program.description();
  for (const hostbuild::Variable &variable :
       std::span(description.variables, description.variableCount)) {
    const bool shared = variable.isShared != 0;
    regions.push_back(
        {shared ? "a buffer in shared memory" : "a constant",
         reinterpret_cast<Address>(variable.address),
         variable.bytes == 0 ? static_cast<std::size_t>(launch.dynamicSharedBytes) : variable.bytes,
         shared ? Region::Kind::Shared : Region::Kind::Input});
  }
  return regions;
}

void setCoordinates(std::uint32_t *registers, std::int64_t linear, const Dim3 &size) {
  for (std::size_t axis = 0; axis < 3; linear /= size[axis++])
    registers[axis] = static_cast<std::uint32_t>(linear % size[axis]);
}

} // namespace

/// What the device code calls. A fault cannot be thrown through that code, so the thread's fiber is
/// suspended and never resumed.
struct EmulatedLaunch::Hooks {
  template <typename Action>
  static void guarded(const Action &action) {
    EmulatedLaunch &self = *running;
    try {
      action(self);
      return;
    } catch (const KernelFailure &failure) {
      self.failure = failure;
    }
    self.threads[self.current.thread].fiber->resume();
  }

  template <AccessKind Kind>
  static void check(Address address, std::size_t bytes, std::size_t alignment, std::size_t site) {
    guarded([&](EmulatedLaunch &self) { self.access(Kind, address, bytes, alignment, site); });
  }

  static void store(Address address, std::size_t bytes, std::size_t alignment, std::size_t site,
                    const std::byte *value) {
    guarded([&](EmulatedLaunch &self) {
      self.access(AccessKind::Write, address, bytes, alignment, site, value);
    });
    std::memcpy(bytesAt(address), value, bytes);
  }

  static void local(std::size_t offset, std::size_t bytes, std::size_t size) {
    if (offset > size || offset + bytes > size)
      guarded([&](EmulatedLaunch &) {
        throw KernelFailure(
            Status::WrongResult,
            fmt::format("out-of-bounds access: it touches offset {} of a local array, "
                        "which has {} bytes",
                        static_cast<std::int64_t>(offset), size));
      });
  }

  static void call(Slots slots, std::size_t site) {
    guarded([&](EmulatedLaunch &self) { self.call(slots, site); });
  }
};

Imports EmulatedLaunch::hooks() {
  return {{hostbuild::loadHook, reinterpret_cast<void *>(Hooks::check<AccessKind::Read>)},
          {hostbuild::atomicHook, reinterpret_cast<void *>(Hooks::check<AccessKind::Atomic>)},
          {hostbuild::storeHook, reinterpret_cast<void *>(Hooks::store)},
          {hostbuild::localHook, reinterpret_cast<void *>(Hooks::local)},
          {hostbuild::callHook, reinterpret_cast<void *>(Hooks::call)}};
}

EmulatedLaunch::EmulatedLaunch(DeviceProgram &program, const Launch &launch,
                               std::vector<Region> buffers, void **parameters)
    : program(program), launch(launch), entry(program.entry(launch.function)),
      parameters(parameters), deviceMemory(withVariables(std::move(buffers), program, launch),
                                           program.description().granule),
      threads(launch.block[0] * launch.block[1] * launch.block[2]) {
  for (std::uint32_t i = 0; i < threads.size(); ++i) {
    threads[i].registers = {0, 0, 0, i % warpSize, i / warpSize};
    setCoordinates(threads[i].registers.data(), i, launch.block);
  }
  std::uint32_t *registers = program.registers();
  std::ranges::copy(launch.block, registers + 8);
  std::ranges::copy(launch.grid, registers + 11);
  registers[14] = warpSize;
}

void EmulatedLaunch::runBlock(std::int64_t block, CheckLevel checkLevel, AccessCounts &counts) {
  running = this;
  current = {static_cast<std::uint32_t>(block + 1)};
  const bool hadWarpBarriers = std::exchange(hasWarpBarriers, false);
  setCoordinates(program.registers() + 5, block, launch.grid);
  deviceMemory.beginBlock(checkLevel);
  for (Thread &thread : threads) {
    thread.state = Thread::State::Ready;
    thread.copies.clear();
    if (hadWarpBarriers)
      thread.laneSyncedAt = {};
  }
  do {
    for (std::size_t first = 0; first < threads.size(); first += warpSize) {
      do {
        for (std::size_t i = first; i < std::min(first + warpSize, threads.size()); ++i)
          if (threads[i].state == Thread::State::Ready)
            runThread(i);
      } while (releaseWarp(first));
    }
  } while (releaseBarrier());
  deviceMemory.endBlock(counts);
}

void EmulatedLaunch::runThread(std::size_t index) {
  Thread &thread = threads[index];
  if (!thread.fiber) {
    if (idleFibers.empty())
      idleFibers.push_back(&fibers.emplace_back((program.description().stackBytes / 4096 * 4096) +
                                                (std::size_t{512} << 10)));
    thread.fiber = idleFibers.back();
    idleFibers.pop_back();
    thread.fiber->reset([](void *) { running->entry(running->parameters); }, nullptr);
  }
  current.thread = static_cast<std::uint16_t>(index);
  current.laneSyncedAt = &thread.laneSyncedAt;
  std::ranges::copy(thread.registers, program.registers());
  thread.fiber->resume();
  if (failure)
    fail(failure->status, index, failure->what(), failure->stage);
  if (thread.fiber->isDone()) {
    thread.state = Thread::State::Ended;
    idleFibers.push_back(std::exchange(thread.fiber, nullptr));
  }
}

bool EmulatedLaunch::releaseWarp(std::size_t first) {
  std::optional<std::size_t> stuck;
  for (std::size_t i = first; i < std::min(first + warpSize, threads.size()); ++i) {
    if (threads[i].state != Thread::State::AwaitingWarp)
      continue;
    if (releaseLanes(first, threads[i]))
      return true;
    stuck = stuck.value_or(i);
  }
  if (stuck)
    fail(Status::WrongResult, *stuck,
         "divergent warp: it waits at " + program.operationAt(threads[*stuck].site).name +
             " for lanes that never get there");
  return false;
}

/// Carries out the operation at which `leader` waits, if all the lanes that it names are there.
bool EmulatedLaunch::releaseLanes(std::size_t first, const Thread &leader) {
  const Operation &operation = program.operationAt(leader.site);
  const bool needsAll = operation.warp.maskArgument < 0;
  const std::uint64_t mask = needsAll ? UINT32_MAX : leader.slots[operation.warp.maskArgument];
  Lanes lanes{};
  for (std::size_t lane = 0; lane < warpSize; ++lane) {
    const bool gone =
        first + lane >= threads.size() || threads[first + lane].state == Thread::State::Ended;
    if (((mask >> lane) & 1U) == 0 || (gone && !needsAll))
      continue;
    if (gone || threads[first + lane].state != Thread::State::AwaitingWarp ||
        &program.operationAt(threads[first + lane].site) != &operation)
      return false;
    lanes[lane] = threads[first + lane].slots;
  }
  if (!lanes[leader.registers[3]])
    return false;
  if (operation.kind == Operation::Kind::WarpBarrier)
    syncLanes(first, lanes);
  else
    operation.warp.apply(lanes);
  for (std::size_t lane = 0; lane < warpSize; ++lane)
    if (lanes[lane])
      threads[first + lane].state = Thread::State::Ready;
  return true;
}

void EmulatedLaunch::syncLanes(std::size_t first, const Lanes &lanes) {
  hasWarpBarriers = true;
  ++current.time;
  for (std::size_t lane = 0; lane < warpSize; ++lane)
    for (std::size_t other = 0; lanes[lane] && other < warpSize; ++other)
      if (lanes[other])
        threads[first + lane].laneSyncedAt[other] = current.time;
}

bool EmulatedLaunch::releaseBarrier() {
  const auto waiting = std::ranges::find(threads, Thread::State::AwaitingBlock, &Thread::state);
  if (waiting == threads.end())
    return false;
  for (std::size_t i = 0; i < threads.size(); ++i) {
    const bool ended = threads[i].state == Thread::State::Ended;
    if (ended || threads[i].site != waiting->site)
      fail(Status::WrongResult, waiting - threads.begin(),
           fmt::format("divergent barrier: it waits there while thread {} {}", i,
                       ended ? "has ended" : "waits at another"));
    threads[i].state = Thread::State::Ready;
  }
  current.blockSyncedAt = ++current.time;
  return true;
}

void EmulatedLaunch::wait(Thread::State state, Slots slots, std::size_t site) {
  Thread &thread = threads[current.thread];
  thread.state = state;
  thread.slots = slots;
  thread.site = site;
  thread.fiber->resume();
}

void EmulatedLaunch::access(AccessKind kind, Address address, std::size_t bytes,
                            std::size_t alignment, std::size_t site, const std::byte *value) {
  if (!deviceMemory.check(kind, address, bytes, alignment, site, current, value) &&
      !threads[current.thread].fiber->holds(address))
    deviceMemory.failOutOfBounds(kind, address, bytes);
}

void EmulatedLaunch::call(Slots slots, std::size_t site) {
  const Operation &operation = program.operationAt(site);
  Thread &thread = threads[current.thread];
  switch (operation.kind) {
  case Operation::Kind::Scalar:
    operation.scalar(slots);
    break;
  case Operation::Kind::Warp:
  case Operation::Kind::WarpBarrier:
    if (current.thread % warpSize < operation.warp.addressLanes)
      access(AccessKind::Read, slots[0], 16, 16, site);
    wait(Thread::State::AwaitingWarp, slots, site);
    break;
  case Operation::Kind::Barrier:
    wait(Thread::State::AwaitingBlock, slots, site);
    break;
  case Operation::Kind::StartCopy:
    startCopy(operation, slots, site);
    break;
  case Operation::Kind::CommitCopies:
    ++thread.committedGroups;
    break;
  case Operation::Kind::WaitCopies:
    completeCopies(thread.committedGroups - std::min<unsigned>(slots[0], thread.committedGroups));
    break;
  case Operation::Kind::WaitAllCopies:
    completeCopies(++thread.committedGroups);
    break;
  case Operation::Kind::Trap:
    throw KernelFailure(Status::Crashed, "the kernel trapped, or an assertion failed");
  case Operation::Kind::Missing:
    throw KernelFailure(Status::CompileError,
                        "the emulator lacks " + abbreviate(printable(operation.name), 200) +
                            ", so only a GPU can verify this kernel",
                        emulatorGapStage);
  }
}

/// Until the wait for the copy, its target holds NaNs, so reading it early gives a wrong result.
void EmulatedLaunch::startCopy(const Operation &operation, Slots slots, std::size_t site) {
  Thread &thread = threads[current.thread];
  Copy copy{slots[0], {}, operation.copyBytes, thread.committedGroups};
  const std::size_t given =
      operation.hasSourceSize ? std::min<std::size_t>(slots[2], copy.bytes) : copy.bytes;
  if (given > 0) {
    access(AccessKind::Read, slots[1], given, copy.bytes, site);
    std::memcpy(copy.data.data(), bytesAt(slots[1]), given);
  }
  access(AccessKind::Write, copy.to, copy.bytes, copy.bytes, site);
  std::memset(bytesAt(copy.to), 0xff, copy.bytes);
  thread.copies.push_back(copy);
}

void EmulatedLaunch::completeCopies(unsigned belowGroup) {
  std::erase_if(threads[current.thread].copies, [&](const Copy &copy) {
    if (copy.group >= belowGroup)
      return false;
    access(AccessKind::Write, copy.to, copy.bytes, copy.bytes, EmulatedMemory::uncounted);
    std::memcpy(bytesAt(copy.to), copy.data.data(), copy.bytes);
    return true;
  });
}

void EmulatedLaunch::fail(Status status, std::size_t thread, const std::string &what,
                          const char *stage) const {
  throw KernelFailure(
      status, fmt::format("thread {} of block {}: {}", thread, current.block - 1, what), stage);
}

} // namespace tiletune::inline runtime_emulator
