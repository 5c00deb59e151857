#include "runtime/emulator/machine/Cluster.h"

#include "runtime/emulator/machine/Faults.h"

#include <fmt/format.h>

#include <cstring>

namespace tiletune::inline runtime_emulator_machine {
namespace {

/// What stuck lanes wait for. The earlier kinds are likelier to be the cause than a consequence.
enum class Wait : std::uint8_t { Registers, Mbarrier, Lanes, Barrier };

Wait waitAt(std::string_view opcode) {
  if (opcode.starts_with("setmaxnreg"))
    return Wait::Registers;
  if (opcode.starts_with("mbarrier"))
    return Wait::Mbarrier;
  return opcode.starts_with("bar") && !opcode.starts_with("bar.warp") ? Wait::Barrier : Wait::Lanes;
}

std::string explain(const std::string &opcode) {
  switch (waitAt(opcode)) {
  case Wait::Registers:
    return "deadlock: its " + opcode + " asks for more registers than its block has left";
  case Wait::Mbarrier:
    return "deadlock: it waits at " + opcode + " for a phase that never completes";
  case Wait::Lanes:
    return "divergent warp: it waits at " + opcode + " for lanes that never get there";
  case Wait::Barrier:
    break;
  }
  return "divergent barrier: it waits at " + opcode +
         " for threads that have ended or wait elsewhere";
}

void reset(Barrier &barrier) {
  barrier.turn = barrier.arrived = barrier.waitingWarps = 0;
  barrier.released.clear();
  barrier.arrivals.clear();
  barrier.lastArrivals.clear();
}

} // namespace

Cluster::Cluster(const Code &code, const Launch &launch, EmulatedMemory &memory, void *const *given)
    : code(code), launch(launch), memory(memory), blocks(code.clusterSize) {
  for (const Extent &parameter : code.parameters) {
    parameters.resize(parameter.offset + parameter.bytes);
    std::memcpy(parameters.data() + parameter.offset, *given++, parameter.bytes);
  }
  Agent agent = 0;
  for (unsigned rank = 0; rank < code.clusterSize; ++rank) {
    blocks[rank].rank = rank;
    for (unsigned index = 0; index * warpSize < threadsPerBlock(); ++index)
      blocks[rank].warps.emplace_back(*this, blocks[rank], index, agent++);
  }
}

Block &Cluster::ownerOf(Address address) {
  const Address rank = (address - windowOf(StateSpace::Shared)) >> rankShift;
  if (rank >= blocks.size())
    failKernel("out-of-bounds access: it uses shared memory of a block outside its cluster");
  return blocks[rank];
}

void Cluster::start(CheckLevel level) {
  memory.beginCluster(level, blocks.size() * blocks.front().warps.size());
  mbarriers.clear();
  reset(barrier);
  barrierCompleted.clear();
  liveThreads = code.clusterSize * threadsPerBlock();
  for (Block &block : blocks) {
    std::ranges::for_each(block.barriers, reset);
    block.warpgroups = {};
    block.freeRegisters = 0;
    block.visits.clear();
    for (Warp &warp : block.warps)
      warp.start();
  }
}

void Cluster::run(std::int64_t number, CheckLevel level, AccessCounts &counts) {
  first = number * code.clusterSize;
  start(level);
  while (liveThreads > 0)
    if (!runWarps())
      failStuck();
  for (const Block &block : blocks)
    checkVisits(block);
  memory.endCluster(counts);
}

bool Cluster::runWarps() {
  bool hasMoved = false;
  for (Block &block : blocks) {
    for (Warp &warp : block.warps) {
      try {
        hasMoved |= warp.run();
      } catch (const KernelFailure &failure) {
        fail(warp, warp.currentThread(), failure);
      }
    }
  }
  return hasMoved;
}

void Cluster::failStuck() const {
  struct Stuck {
    const Warp *warp;
    unsigned lane;
    const std::string *opcode;
  };
  std::vector<Stuck> stuck;
  for (const Block &block : blocks)
    for (const Warp &warp : block.warps)
      for (const Warp::Path &path : warp.paths())
        stuck.push_back(
            {&warp, firstOf(path.lanes), &code.statements[code.steps[path.step].statement].opcode});
  const Stuck cause = std::ranges::min(stuck, {}, [](const Stuck &s) { return waitAt(*s.opcode); });
  fail(*cause.warp, (cause.warp->index * warpSize) + cause.lane,
       {Status::WrongResult, explain(*cause.opcode)});
}

/// A block's shared memory goes to another block as soon as its last thread ends.
void Cluster::checkVisits(const Block &block) const {
  for (Agent agent = 0; agent < block.visits.agents(); ++agent)
    if (std::ranges::none_of(block.warps, [&](const Warp &warp) {
          return warp.hasSeen(block.visits.lastOf(agent));
        }))
      failKernel(fmt::format("block {} may end while {} still uses its shared memory",
                             first + block.rank, memory.nameOf(agent)));
}

void Cluster::fail(const Warp &warp, unsigned thread, const KernelFailure &failure) const {
  throw KernelFailure(
      failure.status,
      fmt::format("thread {} of block {}: {}", thread, first + warp.block.rank, failure.what()),
      failure.stage);
}

} // namespace tiletune::inline runtime_emulator_machine
