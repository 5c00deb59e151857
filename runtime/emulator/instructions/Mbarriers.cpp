#include "runtime/emulator/instructions/Mbarriers.h"

#include "runtime/emulator/instructions/Instructions.h"
#include "runtime/emulator/machine/Faults.h"

#include <climits>

namespace tiletune::inline runtime_emulator_instructions {
namespace {

/// What its eight bytes hold, so that a store over them shows.
constexpr std::uint64_t mark = 0x726569727261626d;
constexpr std::int64_t mostCount = (1 << 20) - 1;

std::byte *bytesOf(Warp &warp, Address address) {
  warp.cluster.ownerOf(address);
  return warp.memory.reach(address, {AccessKind::Atomic, sizeof mark});
}

using LaneAction = std::function<void(Warp &, unsigned lane, Address)>;

void actOnLanes(Decoder &decoder, MemoryOperand place, bool mayBeRemote, LaneAction action) {
  decoder.act([=, action = std::move(action)](Warp &warp, LaneMask lanes) {
    forLanes(lanes, [&](unsigned lane) {
      warp.setLane(lane);
      const Address address = warp.addressOf(place, lane);
      if (!mayBeRemote && &warp.cluster.ownerOf(address) != &warp.block)
        failKernel("it uses another block's mbarrier in a way that only that block may");
      action(warp, lane, address);
    });
    return true;
  });
}

void decodeInitialize(Decoder &decoder, StateSpace space) {
  const Slot count = decoder.source(1, wordType);
  actOnLanes(decoder, decoder.address(0, space), false,
             [=](Warp &warp, unsigned lane, Address address) {
               const auto arrivals = static_cast<std::int64_t>(warp.registers.get(count, lane));
               if (arrivals < 1 || arrivals > mostCount)
                 failKernel("it initializes an mbarrier with a count outside 1 to 2^20 - 1");
               std::memcpy(bytesOf(warp, address), &mark, sizeof mark);
               warp.cluster.mbarriers[address] = {.count = arrivals,
                                                  .pendingArrivals = arrivals,
                                                  .copies = warp.memory.addAgent("a TMA load"),
                                                  .initialized = warp.now(),
                                                  .initializer = &warp};
             });
}

void decodeArrive(Decoder &decoder, StateSpace space, bool mayBeRemote) {
  const bool arrives = decoder.take("arrive");
  const bool expectsBytes = decoder.take("expect_tx");
  const bool releases = arrives && decoder.takeOneOf({"relaxed", "release"}) != 0;
  Decoder::check(arrives || expectsBytes);
  decoder.take("relaxed");
  const std::size_t at = arrives ? 1 : 0;
  const Slot state = arrives ? decoder.target(decoder.operand(0)) : decoder.symbols.temporary(true);
  const Slot amount =
      decoder.operandCount() > at + 1 ? decoder.source(at + 1, wordType) : decoder.constant(1);
  actOnLanes(decoder, decoder.address(at, space), mayBeRemote,
             [=](Warp &warp, unsigned lane, Address address) {
               Mbarrier &mbarrier = mbarrierAt(warp, address);
               const auto number = static_cast<std::int64_t>(warp.registers.get(amount, lane));
               if (Block &owner = warp.cluster.ownerOf(address); &owner != &warp.block)
                 owner.visits.add(warp.now());
               if (releases)
                 warp.releaseInto(mbarrier.released);
               warp.registers.set(state, lane, mbarrier.phase);
               update(mbarrier, expectsBytes ? std::int64_t{arrives} : number,
                      expectsBytes ? number : 0);
             });
}

/// try_wait never times out here. A state is the number of its phase, so its parity serves as well.
void decodeWait(Decoder &decoder, StateSpace space, bool blocks) {
  decoder.take("acquire");
  const Slot phase = decoder.source(2, decoder.take("parity") ? wordType : wideType);
  const MemoryOperand place = decoder.address(1, space);
  const Slot result = decoder.target(decoder.operand(0));
  decoder.act([=](Warp &warp, LaneMask lanes) {
    LaneMask passed = 0;
    const Mbarrier *mbarrier = nullptr;
    Address last = 0;
    forLanes(lanes, [&](unsigned lane) {
      const Address address = warp.addressOf(place, lane);
      const bool isNew = !mbarrier || address != std::exchange(last, address);
      mbarrier = isNew ? &mbarrierAt(warp, last = address) : mbarrier;
      if (((mbarrier->phase ^ warp.registers.get(phase, lane)) & 1U) == 0)
        return;
      passed |= 1U << lane;
      if (isNew || passed == 1U << lane)
        warp.acquire(mbarrier->completed);
    });
    if (blocks && passed != lanes)
      return false;
    forLanes(lanes,
             [&](unsigned lane) { warp.registers.set(result, lane, (passed >> lane) & 1U); });
    return true;
  });
}

void decodeMbarrier(Decoder &decoder) {
  decoder.require({"b64"});
  decoder.takeOneOf({"cta", "cluster"});
  const bool mayBeRemote = decoder.take("shared::cluster");
  const StateSpace space = mayBeRemote ? StateSpace::Shared : decoder.takeSpace();
  if (decoder.take("init")) {
    decodeInitialize(decoder, space);
  } else if (decoder.take("inval")) {
    actOnLanes(decoder, decoder.address(0, space), false,
               [](Warp &warp, unsigned, Address address) {
                 mbarrierAt(warp, address);
                 warp.cluster.mbarriers.erase(address);
               });
  } else if (const std::optional<std::size_t> wait = decoder.takeOneOf({"try_wait", "test_wait"})) {
    decodeWait(decoder, space, wait == 0);
  } else {
    decodeArrive(decoder, space, mayBeRemote || space == StateSpace::Generic);
  }
}

} // namespace

Mbarrier &mbarrierAt(Warp &warp, Address address) {
  const std::byte *bytes = bytesOf(warp, address);
  const auto found = warp.cluster.mbarriers.find(address);
  if (found == warp.cluster.mbarriers.end())
    failKernel("it uses an mbarrier that is not initialized");
  if (std::memcmp(bytes, &mark, sizeof mark) != 0)
    failKernel("it uses an mbarrier that has been overwritten");
  Mbarrier &mbarrier = found->second;
  if (!warp.hasSeen(mbarrier.initialized) &&
      warp.queues.clusterWaits <= mbarrier.fencedAfter.value_or(UINT_MAX))
    failKernel("race: it uses an mbarrier whose initialization no barrier or fence orders before");
  return mbarrier;
}

void update(Mbarrier &mbarrier, std::int64_t arrivals, std::int64_t bytes) {
  mbarrier.pendingArrivals -= arrivals;
  mbarrier.pendingBytes += bytes;
  if (mbarrier.pendingArrivals < 0)
    failKernel("more threads arrive in one phase of an mbarrier than its count");
  if (mbarrier.pendingArrivals > 0 || mbarrier.pendingBytes != 0)
    return;
  mbarrier.pendingArrivals = mbarrier.count;
  mbarrier.completed = mbarrier.released;
  mbarrier.completed.add({mbarrier.copies, ++mbarrier.phase});
}

void addMbarriers(InstructionTable &table) { table["mbarrier"] = decodeMbarrier; }

} // namespace tiletune::inline runtime_emulator_instructions
