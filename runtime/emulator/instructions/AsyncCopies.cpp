// cp.async. Until the wait for a copy its target holds NaNs, so reading it early gives a wrong
// result.

#include "runtime/emulator/instructions/Instructions.h"
#include "runtime/emulator/machine/Warp.h"

namespace tiletune::inline runtime_emulator_instructions {
namespace {

void complete(Warp &warp, unsigned lane, unsigned groupsLeft) {
  const unsigned committed = warp.queues.copyGroups[lane];
  std::erase_if(warp.copies[lane], [&](const PendingCopy &copy) {
    if (copy.group + groupsLeft > committed)
      return false;
    std::memcpy(warp.reach(copy.to, {AccessKind::Write, copy.bytes}, lane), copy.data.data(),
                copy.bytes);
    return true;
  });
}

bool commit(Warp &warp, LaneMask lanes) {
  forLanes(lanes, [&](unsigned lane) { ++warp.queues.copyGroups[lane]; });
  return true;
}

Action wait(unsigned groupsLeft) {
  return [=](Warp &warp, LaneMask lanes) {
    forLanes(lanes, [&](unsigned lane) { complete(warp, lane, groupsLeft); });
    return true;
  };
}

void decodeStart(Decoder &decoder) {
  decoder.require({"global"});
  Decoder::check(decoder.takeOneOf({"ca", "cg"}) && decoder.takeSpace() == StateSpace::Shared);
  decoder.takeOneOf({"L2::64B", "L2::128B", "L2::256B"});
  const MemoryOperand to = decoder.address(0, StateSpace::Shared);
  const MemoryOperand from = decoder.address(1, StateSpace::Global);
  const auto bytes = static_cast<unsigned>(decoder.integerAt(2));
  Decoder::check(bytes == 4 || bytes == 8 || bytes == 16);
  const Slot givenBytes = decoder.source(decoder.operandCount() > 3 ? 3 : 2, wordType);
  decoder.noteAccess(StateSpace::Generic, bytes);
  decoder.act([=, site = decoder.site()](Warp &warp, LaneMask lanes) {
    forLanes(lanes, [&](unsigned lane) {
      PendingCopy copy{warp.addressOf(to, lane), {}, bytes, warp.queues.copyGroups[lane] + 1};
      if (const std::size_t given =
              std::min<std::size_t>(warp.registers.get(givenBytes, lane), bytes))
        std::memcpy(
            copy.data.data(),
            warp.reach(warp.addressOf(from, lane), {AccessKind::Read, given, bytes, site}, lane),
            given);
      std::memset(warp.reach(copy.to, {AccessKind::Write, bytes, bytes, site}, lane), 0xff, bytes);
      warp.copies[lane].push_back(copy);
    });
    return true;
  });
}

} // namespace

void decodeAsyncCopy(Decoder &decoder) {
  if (decoder.take("commit_group")) {
    decoder.act(commit);
  } else if (decoder.take("wait_group")) {
    decoder.act(wait(decoder.integerAt(0)));
  } else if (decoder.take("wait_all")) {
    decoder.act(commit);
    decoder.act(wait(0));
  } else {
    decodeStart(decoder);
  }
}

} // namespace tiletune::inline runtime_emulator_instructions
