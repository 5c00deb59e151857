// TMA: copies of a box between a tensor in global memory and shared memory. A copy is made at once.
// That its data is not used before the wait for it is left to the race detector.

#include "runtime/emulator/instructions/Instructions.h"
#include "runtime/emulator/instructions/Mbarriers.h"
#include "runtime/emulator/machine/EncodedTensorMap.h"
#include "runtime/emulator/machine/Faults.h"

namespace tiletune::inline runtime_emulator_instructions {
namespace {

/// A swizzle moves pieces of this size.
constexpr std::int64_t pieceBytes = 16;

struct BoxOperand {
  MemoryOperand map;
  Slots coordinates;
};

/// A box of a tensor. In shared memory it is dense, with the first dimension innermost.
class Box {
public:
  Box(Warp &warp, unsigned lane, const BoxOperand &operand) {
    std::memcpy(
        &map,
        warp.reach(warp.addressOf(operand.map, lane), {AccessKind::Read, sizeof map, 64}, lane),
        sizeof map);
    if (map.mark != EncodedTensorMap::validMark || map.rank != operand.coordinates.size())
      failKernel("its TMA copy names no tensor map of that many dimensions");
    for (std::size_t i = 0; i < map.rank; ++i) {
      origin[i] = static_cast<std::int32_t>(warp.registers.get(operand.coordinates[i], lane));
      rows *= i > 0 ? map.box[i] : 1;
    }
    rowBytes = map.box[0] * map.strides[0];
    if (std::cmp_greater(map.swizzleBytes, rowBytes) ||
        origin[0] * map.strides[0] % pieceBytes != 0)
      failForLackOf("TMA boxes that are narrower than their swizzle, or start between 16 bytes");
  }

  std::int64_t bytes() const { return rows * rowBytes; }

  /// Calls `move(shared, global, bytes)` for each piece, with the bytes that lie in the tensor.
  template <typename Move>
  void forPieces(Address shared, const Move &move) const {
    if (shared % 128 != 0)
      failKernel("misaligned access: a TMA box in shared memory needs a multiple of 128");
    for (std::int64_t row = 0; row < rows; ++row) {
      Address start = map.base;
      bool isInside = true;
      std::int64_t rest = row;
      for (std::size_t i = 1; i < map.rank; rest /= map.box[i++]) {
        const std::int64_t index = origin[i] + (rest % map.box[i]);
        isInside &= index >= 0 && index < map.sizes[i];
        start += index * map.strides[i];
      }
      for (std::int64_t done = 0; done < rowBytes; done += pieceBytes, shared += pieceBytes) {
        const std::int64_t offset = (origin[0] * map.strides[0]) + done;
        const std::int64_t left =
            isInside && offset >= 0 ? (map.sizes[0] * map.strides[0]) - offset : 0;
        move(swizzled(shared, map.swizzleBytes), start + offset,
             static_cast<std::size_t>(std::clamp<std::int64_t>(left, 0, pieceBytes)));
      }
    }
  }

private:
  EncodedTensorMap map;
  std::array<std::int64_t, EncodedTensorMap::mostDimensions> origin{};
  std::int64_t rows = 1;
  std::int64_t rowBytes = 0;
};

/// What is outside the tensor is filled with zeros, and counts among the bytes that have come.
void load(Warp &warp, const Box &box, Address to, Address signal) {
  Block &owner = warp.cluster.ownerOf(to);
  if (&owner != &warp.cluster.ownerOf(signal))
    failKernel("its TMA load completes on an mbarrier of another block than it writes to");
  Mbarrier &mbarrier = mbarrierAt(warp, signal);
  const VectorClock before = warp.past();
  const Accessor by =
      warp.asyncAccessor({mbarrier.copies, mbarrier.phase + 1}, before, AccessKind::Write);
  box.forPieces(to, [&](Address shared, Address global, std::size_t bytes) {
    std::array<std::byte, pieceBytes> piece{};
    if (bytes > 0)
      std::copy_n(warp.memory.reach(global, {AccessKind::Read, bytes, 1}, by), bytes,
                  piece.begin());
    std::ranges::copy(piece, warp.memory.reach(shared, {AccessKind::Write, pieceBytes}, by));
  });
  warp.memory.changeAccessor();
  owner.visits.add(by.epoch);
  update(mbarrier, 0, -box.bytes());
}

void store(Warp &warp, unsigned lane, const Box &box, Address from) {
  Agent &agent = warp.queues.storeAgents[lane];
  if (agent == 0) {
    agent = warp.memory.addAgent("a TMA store");
    warp.memory.addAgent("a TMA store");
  }
  const std::uint32_t group = warp.queues.storeGroups[lane] + 1;
  const VectorClock before = warp.past();
  std::vector<const std::byte *> pieces;
  const Accessor reader = warp.asyncAccessor({agent, group}, before, AccessKind::Read);
  box.forPieces(from, [&](Address shared, Address, std::size_t) {
    pieces.push_back(warp.memory.reach(shared, {AccessKind::Read, pieceBytes}, reader));
  });
  const Accessor writer = warp.asyncAccessor({agent + 1, group}, before, AccessKind::Write);
  auto piece = pieces.begin();
  box.forPieces(from, [&](Address, Address global, std::size_t bytes) {
    // CUTLASS has all the lanes of a warp store the same box, which is no race.
    const MemoryAccess access{
        .kind = AccessKind::Write, .bytes = bytes, .alignment = 1, .value = *piece++};
    if (bytes > 0)
      std::copy_n(access.value, bytes, warp.memory.reach(global, access, writer));
  });
  warp.memory.changeAccessor();
  warp.block.visits.add(reader.epoch);
}

BoxOperand decodeBox(Decoder &decoder, std::size_t index) {
  const std::optional<std::size_t> rank = decoder.takeOneOf({"1d", "2d", "3d", "4d", "5d"});
  BoxOperand box{decoder.address(index, StateSpace::Generic)};
  const std::vector<PtxOperand> &parts = decoder.operand(index).parts;
  Decoder::check(parts.size() == 2 && parts[1].parts.size() == rank.value_or(5) + 1);
  for (const PtxOperand &coordinate : parts[1].parts)
    box.coordinates.push_back(decoder.source(coordinate, wordType));
  return box;
}

/// A multicast writes at the same offset, and signals the mbarrier at the same offset, in each
/// block.
void decodeLoad(Decoder &decoder) {
  Decoder::check(decoder.takeOneOf({"shared::cluster", "shared::cta"}).has_value());
  const MemoryOperand to = decoder.address(0, StateSpace::Shared);
  const BoxOperand operand = decodeBox(decoder, 1);
  const MemoryOperand signal = decoder.address(2, StateSpace::Shared);
  const std::optional<Slot> blocks = decoder.take("multicast::cluster")
                                         ? std::optional(decoder.source(3, wordType))
                                         : std::nullopt;
  decoder.act([=](Warp &warp, LaneMask lanes) {
    forLanes(lanes, [&](unsigned lane) {
      const Box box(warp, lane, operand);
      if (!blocks) {
        load(warp, box, warp.addressOf(to, lane), warp.addressOf(signal, lane));
        return;
      }
      forLanes(warp.registers.get(*blocks, lane) & 0xffffU, [&](unsigned rank) {
        const auto inBlock = [&](const MemoryOperand &place) {
          return (warp.addressOf(place, lane) & ~(Address{0xff} << rankShift)) |
                 (rank << rankShift);
        };
        load(warp, box, inBlock(to), inBlock(signal));
      });
    });
    return true;
  });
}

void decodeStore(Decoder &decoder) {
  decoder.require({"shared::cta", "bulk_group"});
  const BoxOperand operand = decodeBox(decoder, 0);
  const MemoryOperand from = decoder.address(1, StateSpace::Shared);
  decoder.act([=](Warp &warp, LaneMask lanes) {
    forLanes(lanes, [&](unsigned lane) {
      store(warp, lane, Box(warp, lane, operand), warp.addressOf(from, lane));
    });
    return true;
  });
}

void decodeWait(Decoder &decoder) {
  decoder.act([onlyReads = decoder.take("read"),
               left = static_cast<unsigned>(decoder.integerAt(0))](Warp &warp, LaneMask lanes) {
    forLanes(lanes, [&](unsigned lane) {
      const Agent agent = warp.queues.storeAgents[lane];
      const unsigned committed = warp.queues.storeGroups[lane];
      if (agent == 0 || committed <= left)
        return;
      warp.acquire(Epoch{agent, committed - left});
      if (!onlyReads)
        warp.acquire(Epoch{agent + 1, committed - left});
    });
    return true;
  });
}

} // namespace

void decodeTensorCopy(Decoder &decoder) {
  if (decoder.take("commit_group")) {
    decoder.act([](Warp &warp, LaneMask lanes) {
      forLanes(lanes, [&](unsigned lane) { ++warp.queues.storeGroups[lane]; });
      return true;
    });
  } else if (decoder.take("wait_group")) {
    decodeWait(decoder);
  } else {
    decoder.require({"tensor", "global"});
    decoder.take("tile");
    decoder.take("L2::cache_hint");
    if (decoder.take("mbarrier::complete_tx::bytes"))
      decodeLoad(decoder);
    else
      decodeStore(decoder);
  }
}

} // namespace tiletune::inline runtime_emulator_instructions
