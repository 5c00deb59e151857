// The barriers of a block and of a cluster, fences, and the handing over of registers.

#include "runtime/emulator/instructions/Instructions.h"
#include "runtime/emulator/machine/Cluster.h"
#include "runtime/emulator/machine/Faults.h"

#include <fmt/format.h>

#include <functional>
#include <utility>

namespace tiletune::inline runtime_emulator_instructions {
namespace {

struct Arrival {
  Slot number;
  std::optional<Slot> threads; ///< Nothing for the whole block.
  bool waits;
  bool isAligned;
  std::size_t site;
};

Barrier &barrierOf(Warp &warp, Slot number, LaneMask lanes) {
  const std::uint64_t index = warp.registers.get(number, firstOf(lanes));
  if (index >= warp.block.barriers.size())
    failKernel(fmt::format("it uses barrier {}, and a block has 16", index));
  return warp.block.barriers[index];
}

/// Otherwise the warp could have been counted in the turn before, in the place of another.
void requireLaterTurn(const Warp &warp, Barrier &barrier) {
  if (!std::ranges::all_of(barrier.lastArrivals, std::bind_front(&Warp::hasSeen, &warp)))
    failKernel("divergent barrier: more threads can arrive there at once than it expects");
  barrier.arrivals.push_back(warp.now());
}

void arrive(Warp &warp, LaneMask lanes, Barrier &barrier, const Arrival &arrival) {
  const auto expected =
      static_cast<unsigned>(arrival.threads ? warp.registers.get(*arrival.threads, firstOf(lanes))
                                            : warp.cluster.threadsPerBlock());
  if (barrier.arrived == 0) {
    barrier.expected = expected;
    barrier.site = arrival.site;
    barrier.thread = warp.currentThread();
  } else if (barrier.expected != expected) {
    failKernel(
        fmt::format("divergent barrier: it expects {} threads there, and thread {} expects {}",
                    expected, barrier.thread, barrier.expected));
  } else if (arrival.isAligned && !arrival.threads && barrier.site != arrival.site) {
    failKernel(fmt::format("divergent barrier: it waits there while thread {} waits at another",
                           barrier.thread));
  }
  if (expected < warp.cluster.threadsPerBlock())
    requireLaterTurn(warp, barrier);
  warp.releaseInto(barrier.released);
  barrier.waitingWarps |= arrival.waits ? 1U << warp.index : 0;
  barrier.arrived += std::popcount(lanes);
  if (barrier.arrived > expected)
    failKernel(fmt::format("more than {} threads arrive at a barrier for so many", expected));
  if (barrier.arrived < expected)
    return;
  forLanes(barrier.waitingWarps,
           [&](unsigned index) { warp.block.warps[index].acquire(barrier.released); });
  barrier.released.clear();
  barrier.lastArrivals = std::exchange(barrier.arrivals, {});
  barrier.arrived = barrier.waitingWarps = 0;
  ++barrier.turn;
}

void decodeBlockBarrier(Decoder &decoder) {
  decoder.take("cta");
  const std::optional<std::size_t> kind = decoder.takeOneOf({"sync", "arrive"});
  Decoder::check(kind.has_value());
  Arrival arrival{decoder.source(0, wordType), std::nullopt, kind == 0,
                  decoder.take("aligned") || decoder.name() == "bar", decoder.site()};
  if (decoder.operandCount() > 1)
    arrival.threads = decoder.source(1, wordType);
  const Slot turn = decoder.symbols.temporary(false);
  decoder.act([=](Warp &warp, LaneMask lanes) {
    Barrier &barrier = barrierOf(warp, arrival.number, lanes);
    forLanes(lanes, [&](unsigned lane) { warp.registers.words(turn)[lane] = barrier.turn; });
    arrive(warp, lanes, barrier, arrival);
    return true;
  });
  if (arrival.waits)
    decoder.act([=](Warp &warp, LaneMask lanes) {
      return barrierOf(warp, arrival.number, lanes).turn !=
             warp.registers.get(turn, firstOf(lanes));
    });
}

/// Threads that have ended are not waited for.
bool waitForCluster(Warp &warp, LaneMask) {
  Cluster &cluster = warp.cluster;
  if (cluster.barrier.turn < warp.queues.clusterArrivals) {
    for (const Block &block : cluster.blocks)
      for (const Warp &other : block.warps)
        if (!other.hasAll(other.queues.clusterLanes))
          return false;
    for (Block &block : cluster.blocks)
      for (Warp &other : block.warps)
        other.queues.clusterLanes = 0;
    cluster.barrierCompleted = cluster.barrier.released;
    ++cluster.barrier.turn;
  }
  warp.queues.clusterWaits = warp.queues.clusterArrivals;
  warp.acquire(cluster.barrierCompleted);
  return true;
}

void decodeClusterBarrier(Decoder &decoder) {
  decoder.take("aligned");
  if (decoder.take("wait")) {
    decoder.take("acquire");
    decoder.act(waitForCluster);
    return;
  }
  decoder.require({"arrive"});
  decoder.act(
      [releases = decoder.takeOneOf({"relaxed", "release"}) != 0](Warp &warp, LaneMask lanes) {
        if (releases)
          warp.releaseInto(warp.cluster.barrier.released);
        warp.queues.clusterLanes |= lanes;
        warp.queues.clusterArrivals = warp.cluster.barrier.turn + 1;
        return true;
      });
}

void decodeBarrier(Decoder &decoder) {
  if (decoder.take("warp"))
    decodeWarpBarrier(decoder);
  else if (decoder.take("cluster"))
    decodeClusterBarrier(decoder);
  else
    decodeBlockBarrier(decoder);
}

void decodeFence(Decoder &decoder) {
  if (decoder.take("proxy")) {
    decoder.require({"async"});
    decoder.takeOneOf({"shared::cta", "shared::cluster"});
    decoder.act([](Warp &warp, LaneMask) { return warp.fenceAsyncProxy(), true; });
  } else if (decoder.take("mbarrier_init")) {
    decoder.require({"release", "cluster"});
    decoder.act([](Warp &warp, LaneMask) {
      for (auto &[address, mbarrier] : warp.cluster.mbarriers)
        if (mbarrier.initializer == &warp && !mbarrier.fencedAfter)
          mbarrier.fencedAfter = warp.queues.clusterArrivals;
      return true;
    });
  } else {
    decoder.takeOneOf({"sc", "acq_rel", "acquire", "release"});
    decoder.takeOneOf({"cta", "cluster", "gpu", "gl", "sys"});
    decoder.act([](Warp &warp, LaneMask) { return warp.memory.noteFence(), true; });
  }
}

/// What each thread has at the start: ptxas's count, or else the most that the block can have.
std::int64_t initialRegisters(const Cluster &cluster) {
  constexpr std::int64_t registersPerSm = 65536;
  const std::int64_t count = cluster.launch.registers;
  return count > 0
             ? (count + 7) / 8 * 8
             : std::min<std::int64_t>(256, registersPerSm / cluster.threadsPerBlock() / 8 * 8);
}

/// ptxas does not check that the warps ask for no more than the others give back.
void decodeSetRegisters(Decoder &decoder) {
  decoder.require({"sync", "aligned", "u32"});
  const bool increases = decoder.takeOneOf({"inc", "dec"}) == 0;
  decoder.act([=, count = static_cast<std::int64_t>(decoder.integerAt(0))](Warp &warp,
                                                                           LaneMask lanes) {
    const std::int64_t before =
        warp.queues.registerLimit > 0 ? warp.queues.registerLimit : initialRegisters(warp.cluster);
    if (count != before && (count > before) != increases)
      failKernel(fmt::format("its setmaxnreg cannot go from {} registers to {}", before, count));
    if (!warp.hasAll(lanes) || count - before > warp.block.freeRegisters)
      return false;
    warp.block.freeRegisters -= count - before;
    warp.queues.registerLimit = count;
    return true;
  });
}

} // namespace

void addBarriers(InstructionTable &table) {
  table["bar"] = table["barrier"] = decodeBarrier;
  table["fence"] = table["membar"] = decodeFence;
  table["setmaxnreg"] = decodeSetRegisters;
}

} // namespace tiletune::inline runtime_emulator_instructions
