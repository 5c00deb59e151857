// wgmma. The product is computed as soon as all four warps have started it. That neither its
// operands nor its sums are touched before the wait for it is left to the race detector and to
// Warp::markInFlight. A wgmma ends for the whole warpgroup, so one warp's wait covers all four.

#include "runtime/emulator/instructions/Fragments.h"
#include "runtime/emulator/instructions/Instructions.h"
#include "runtime/emulator/machine/Cluster.h"
#include "runtime/emulator/machine/EncodedTensorMap.h"
#include "runtime/emulator/machine/Faults.h"

namespace tiletune::inline runtime_emulator_instructions {
namespace {

constexpr unsigned warpsPerGroup = 4;
constexpr std::size_t rowsPerWarp = 16;
constexpr std::size_t pieceBytes = 16;
constexpr int hopper = 90;

struct Descriptor {
  explicit Descriptor(std::uint64_t bits)
      : start(field(bits, 0)), leading(field(bits, 16)), stride(field(bits, 32)),
        span(std::array{0U, 128U, 64U, 32U}.at(bits >> 62U)) {
    if (((bits >> 49U) & 7U) != 0)
      failForLackOf("wgmma descriptors with a base offset");
  }

  /// Of 16 bytes along k in one row or column.
  Address alongK(std::size_t index, std::size_t piece) const {
    if (span == 0)
      failForLackOf("wgmma operands that are contiguous along k and have no swizzle");
    return swizzled(start + (index / 8 * stride) + (index % 8 * span) + (piece * pieceBytes), span);
  }

  /// Of eight 16-bit elements at one k.
  Address acrossK(std::size_t index, std::size_t k) const {
    if (span == 0)
      return start + (index / 8 * stride) + (k / 8 * leading) + (k % 8 * pieceBytes);
    return swizzled(start + (2 * index / span * leading) + (2 * index % span) + (k / 8 * stride) +
                        (k % 8 * span),
                    span);
  }

  static Address field(std::uint64_t bits, unsigned shift) {
    return ((bits >> shift) & 0x3fffU) << 4U;
  }

  Address start;
  Address leading;
  Address stride;
  unsigned span;
};

Warpgroup &groupOf(Warp &warp) { return warp.block.warpgroups[warp.index / warpsPerGroup]; }

/// One operand in shared memory.
struct SharedOperand {
  Slot descriptor;
  bool isTransposed = false;

  /// Fills `factors` from the row or column `first` on.
  void read(Warp &warp, const VectorClock &before, std::size_t first, Factors &factors) const {
    const Descriptor layout(warp.registers.get(descriptor, 0));
    const Address base = windowOf(StateSpace::Shared) + (warp.block.rank << rankShift);
    const Accessor by = warp.asyncAccessor({groupOf(warp).agent, warp.queues.productGroups + 1},
                                           before, AccessKind::Read);
    const auto piece = [&](Address address) {
      return std::span(warp.memory.reach(base + address, {AccessKind::Read, pieceBytes}, by),
                       pieceBytes);
    };
    const std::size_t count = factors.values.size() / factors.depth;
    for (std::size_t index = 0; index < count; index += isTransposed ? 8 : 1) {
      for (std::size_t k = 0; isTransposed && k < factors.depth; ++k)
        factors.read(piece(layout.acrossK(first + index, k)), index, k, false);
      for (std::size_t half = 0; !isTransposed && half < 2; ++half)
        factors.read(piece(layout.alongK(first + index, half)), index, half * factors.depth / 2,
                     true);
    }
    warp.memory.changeAccessor();
    warp.block.visits.add(by.epoch);
  }
};

class Product {
public:
  explicit Product(Decoder &decoder)
      : shape(takeShape(decoder)), accumulator(decoder.takeType()),
        left(decoder.takeType(), rowsPerWarp, shape.k), right(decoder.takeType(), shape.n, shape.k),
        saturates(decoder.take("satfinite")), sums(decoder.targets(0)),
        b{decoder.source(2, wideType)}, adds(decoder.source(3, predicateType)),
        site(decoder.site()) {
    if (decoder.operand(1).kind == PtxOperand::Kind::List)
      fragments = decoder.sources(1, wordType);
    else
      a.descriptor = decoder.source(1, wideType);
    const ValueType type = left.type;
    Decoder::check(shape.m == 64 && shape.n % 8 == 0 && shape.n > 0 && shape.k * type.bits == 256 &&
                   right.type.bits == type.bits && type.bits <= 32 && !type.isPair &&
                   !right.type.isPair && (type.isFloat() || type.bits == 8) &&
                   type.isFloat() == right.type.isFloat() && accumulator.bits == 32 &&
                   sums.size() == shape.n / 2 && (fragments.empty() || fragments.size() == 4));
    if (type.isFloat())
      Decoder::check(decoder.integerAt(4) == 1 && decoder.integerAt(5) == 1);
    if (type.bits == 16) {
      a.isTransposed = fragments.empty() && decoder.integerAt(6) != 0;
      b.isTransposed = decoder.integerAt(fragments.empty() ? 7 : 6) != 0;
    }
  }

  bool operator()(Warp &warp, LaneMask lanes) {
    if (lanes != allLanes)
      return false;
    if (!warp.queues.hasProductFence)
      failKernel("no wgmma.fence comes before its first wgmma");
    Warpgroup &group = groupOf(warp);
    if (group.arrived > 0 && group.site != site)
      failKernel("divergent warpgroup: its warps are at different wgmma instructions");
    group.site = site;
    warp.queues.productTurn = group.turn;
    if (++group.arrived == warpsPerGroup) {
      multiply(warp.block, warp.index / warpsPerGroup * warpsPerGroup);
      group.arrived = 0;
      ++group.turn;
    }
    return true;
  }

private:
  /// Each warp reads its own rows of A, and all of B.
  void multiply(Block &block, unsigned firstWarp) {
    Warp &first = block.warps[firstWarp];
    if (groupOf(first).agent == 0)
      groupOf(first).agent = first.memory.addAgent("a wgmma");
    VectorClock common = first.past();
    for (unsigned i = 1; i < warpsPerGroup; ++i) {
      const Warp &warp = block.warps[firstWarp + i];
      common.meet(warp.past());
      if (warp.registers.get(b.descriptor, 0) != first.registers.get(b.descriptor, 0))
        failKernel("divergent warpgroup: its warps give a wgmma different descriptors");
    }
    b.read(first, common, 0, right);
    values.resize(rowsPerWarp * shape.n);
    for (unsigned i = 0; i < warpsPerGroup; ++i) {
      Warp &warp = block.warps[firstWarp + i];
      if (fragments.empty())
        a.read(warp, warp.past(), i * rowsPerWarp, left);
      else
        readFactors(warp.registers, fragments, left);
      if (warp.registers.get(adds, 0) != 0)
        readSums(warp.registers, sums, accumulator, values);
      else
        std::ranges::fill(values, 0);
      multiplyOnTensorCores(left, right, values, accumulator, hopper);
      writeSums(warp.registers, sums, accumulator, values, saturates);
      warp.queues.startedProducts = warp.queues.productGroups + 1;
      warp.markInFlight(sums, warp.queues.startedProducts);
    }
  }

  MatrixShape shape;
  ValueType accumulator;
  Factors left;
  Factors right;
  bool saturates;
  Slots sums;
  Slots fragments; ///< Of A, if it is in registers.
  SharedOperand a;
  SharedOperand b;
  Slot adds;
  std::size_t site;
  std::vector<double> values;
};

void actForWarp(Decoder &decoder, std::function<void(Warp &)> action) {
  decoder.act([action = std::move(action)](Warp &warp, LaneMask lanes) {
    if (lanes == allLanes)
      action(warp);
    return lanes == allLanes;
  });
}

} // namespace

void decodeWgmma(Decoder &decoder) {
  decoder.require({"sync", "aligned"});
  if (decoder.take("fence")) {
    actForWarp(decoder, [](Warp &warp) { warp.queues.hasProductFence = true; });
  } else if (decoder.take("commit_group")) {
    actForWarp(decoder, [](Warp &warp) { ++warp.queues.productGroups; });
  } else if (decoder.take("wait_group")) {
    actForWarp(decoder, [left = static_cast<unsigned>(decoder.integerAt(0))](Warp &warp) {
      WarpQueues &queues = warp.queues;
      queues.endedProducts = std::max(queues.endedProducts,
                                      queues.productGroups - std::min(left, queues.productGroups));
      if (const Agent agent = groupOf(warp).agent)
        warp.acquire(Epoch{agent, queues.endedProducts});
    });
  } else {
    decoder.require({"mma_async"});
    decoder.act(Product(decoder));
    decoder.act([](Warp &warp, LaneMask) { return groupOf(warp).turn > warp.queues.productTurn; });
  }
}

} // namespace tiletune::inline runtime_emulator_instructions
