// The instructions by which the lanes of a warp exchange values. Each waits for the lanes of its
// mask.

#include "runtime/emulator/instructions/Instructions.h"
#include "runtime/emulator/machine/Warp.h"

namespace tiletune::inline runtime_emulator_instructions {
namespace {

using Word = std::uint32_t;

bool hasMembers(Warp &warp, LaneMask lanes, Slot members) {
  LaneMask needed = 0;
  forLanes(lanes, [&](unsigned lane) { needed |= warp.registers.words(members)[lane]; });
  return warp.hasAll(lanes, needed);
}

enum class Shuffle : std::uint8_t { Up, Down, Butterfly, Indexed };

/// Nothing if it is outside the lane's segment.
std::optional<int> sourceOf(Shuffle mode, int lane, Word operand, Word bounds) {
  constexpr Word laneBits = warpSize - 1;
  const int distance = static_cast<int>(operand & laneBits);
  const int segment = static_cast<int>((bounds >> 8U) & laneBits);
  const int limit = (lane & segment) | (static_cast<int>(bounds & laneBits) & ~segment);
  const int source = std::array{lane - distance, lane + distance, lane ^ distance,
                                (lane & segment) | (distance & ~segment)}
                         .at(static_cast<std::size_t>(mode));
  const bool isInside = mode == Shuffle::Up ? source >= limit : source <= limit;
  return isInside ? std::optional(source) : std::nullopt;
}

void decodeShuffle(Decoder &decoder) {
  decoder.require({"sync", "b32"});
  const std::optional<std::size_t> found = decoder.takeOneOf({"up", "down", "bfly", "idx"});
  const Slots targets = decoder.targets(0);
  Decoder::check(found && !targets.empty());
  const auto mode = static_cast<Shuffle>(found.value_or(0));
  const Slot value = decoder.source(1, wordType);
  const Slot operand = decoder.source(2, wordType);
  const Slot bounds = decoder.source(3, wordType);
  const Slot members = decoder.source(4, wordType);
  decoder.act([=](Warp &warp, LaneMask lanes) {
    if (!hasMembers(warp, lanes, members))
      return false;
    Registers &registers = warp.registers;
    const std::array<Word, warpSize> values = registers.words(value);
    forLanes(lanes, [&](unsigned lane) {
      const std::optional<int> inside = sourceOf(
          mode, static_cast<int>(lane), registers.get(operand, lane), registers.get(bounds, lane));
      const unsigned source = inside.value_or(lane);
      registers.set(targets[0], lane, hasLane(lanes, source) ? values[source] : UINT32_MAX);
      if (targets.size() > 1)
        registers.set(targets[1], lane, inside ? 1 : 0);
    });
    return true;
  });
}

using Combine = Word (*)(Word, Word);

/// Gives each lane the combination of its members' values; for a ballot, each shifted to its lane.
void combineLanes(Decoder &decoder, Slot value, Combine combine, bool isBallot = false) {
  decoder.require({"sync"});
  const Slot members = decoder.source(2, wordType);
  const Slot target = decoder.target(decoder.operand(0));
  decoder.act([=](Warp &warp, LaneMask lanes) {
    if (!hasMembers(warp, lanes, members))
      return false;
    const std::array<Word, warpSize> values = warp.registers.words(value);
    forLanes(lanes, [&](unsigned lane) {
      std::optional<Word> total;
      forLanes(lanes & warp.registers.words(members)[lane], [&](unsigned member) {
        const Word term = values[member] << (isBallot ? member : 0);
        total = total ? combine(*total, term) : term;
      });
      warp.registers.set(target, lane, total.value_or(0));
    });
    return true;
  });
}

Word both(Word a, Word b) { return a & b; }
Word either(Word a, Word b) { return a | b; }

void decodeVote(Decoder &decoder) {
  decoder.takeType();
  const std::optional<std::size_t> kind = decoder.takeOneOf({"all", "any", "ballot"});
  Decoder::check(kind.has_value());
  combineLanes(decoder, decoder.source(1, predicateType), kind == 0 ? both : either, kind == 2);
}

void decodeReduce(Decoder &decoder) {
  const ValueType type = decoder.takeType();
  const std::optional<std::size_t> kind =
      decoder.takeOneOf({"and", "or", "xor", "add", "min", "max"});
  Decoder::check(kind && !type.isFloat());
  const std::array<Combine, 8> combines = {
      both,
      either,
      [](Word a, Word b) { return a ^ b; },
      [](Word a, Word b) { return a + b; },
      [](Word a, Word b) { return std::min(a, b); },
      [](Word a, Word b) { return std::max(a, b); },
      [](Word a, Word b) { return static_cast<Word>(std::min<int>(a, b)); },
      [](Word a, Word b) { return static_cast<Word>(std::max<int>(a, b)); }};
  combineLanes(decoder, decoder.source(1, wordType),
               combines.at(kind.value_or(0) + (kind >= 4 && type.isSigned() ? 2 : 0)));
}

void decodeElect(Decoder &decoder) {
  decoder.require({"sync"});
  const Slots targets = decoder.targets(0);
  Decoder::check(targets.size() == 2);
  const Slot members = decoder.source(1, wordType);
  decoder.act([=](Warp &warp, LaneMask lanes) {
    if (!hasMembers(warp, lanes, members))
      return false;
    forLanes(lanes, [&](unsigned lane) {
      const unsigned leader = firstOf(lanes & warp.registers.words(members)[lane]);
      warp.registers.set(targets[0], lane, leader);
      warp.registers.set(targets[1], lane, lane == leader ? 1 : 0);
    });
    return true;
  });
}

void decodeActiveMask(Decoder &decoder) {
  decoder.require({"b32"});
  decoder.act([target = decoder.target(decoder.operand(0))](Warp &warp, LaneMask lanes) {
    forLanes(lanes, [&](unsigned lane) { warp.registers.set(target, lane, lanes); });
    return true;
  });
}

} // namespace

void decodeWarpBarrier(Decoder &decoder) {
  decoder.require({"sync"});
  decoder.act([members = decoder.source(0, wordType)](Warp &warp, LaneMask lanes) {
    if (!hasMembers(warp, lanes, members))
      return false;
    for (LaneMask left = lanes; left != 0;) {
      const LaneMask group =
          (warp.registers.words(members)[firstOf(left)] & lanes) | (left & -left);
      warp.synchronizeLanes(group);
      left &= ~group;
    }
    return true;
  });
}

void addWarpExchanges(InstructionTable &table) {
  table["shfl"] = decodeShuffle;
  table["vote"] = decodeVote;
  table["redux"] = decodeReduce;
  table["elect"] = decodeElect;
  table["activemask"] = decodeActiveMask;
}

} // namespace tiletune::inline runtime_emulator_instructions
