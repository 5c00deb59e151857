#include "runtime/emulator/machine/Warp.h"

#include "runtime/emulator/machine/Cluster.h"
#include "runtime/emulator/machine/Faults.h"

#include <fmt/format.h>

namespace tiletune::inline runtime_emulator_machine {
namespace {

/// A warp that spins on memory lets the others run after so many jumps.
constexpr unsigned jumpsPerTurn = 1U << 14;

std::int64_t coordinateOf(std::int64_t linear, const Dim3 &size, unsigned axis) {
  for (unsigned i = 0; i < axis; ++i)
    linear /= size[i];
  return linear % size[axis];
}

} // namespace

Warp::Warp(Cluster &cluster, Block &block, unsigned index, Agent agent)
    : cluster(cluster), block(block), memory(cluster.memory), index(index), registers(cluster.code),
      code(cluster.code), firstThread((block.rank * maxThreadsPerBlock) + (index * warpSize)),
      accessor{.epoch = {agent}, .seen = &seen, .needsFence = true},
      localMemory(warpSize * code.localBytes) {
  for (const SpecialRegister &special : code.specialRegisters)
    for (unsigned lane = 0; lane < warpSize; ++lane)
      registers.set(special.slot, lane, valueOf(special, lane));
}

std::uint64_t Warp::valueOf(const SpecialRegister &special, unsigned lane) const {
  using enum SpecialRegister::Kind;
  const Launch &launch = cluster.launch;
  const unsigned clusterSize = special.axis == 0 ? code.clusterSize : 1;
  switch (special.kind) {
  case ThreadIndex:
    return coordinateOf((index * warpSize) + lane, launch.block, special.axis);
  case BlockSize:
    return launch.block[special.axis];
  case BlockIndex:
  case ClusterIndex:
    return coordinateOf(cluster.firstBlock() + block.rank, launch.grid, special.axis) /
           (special.kind == ClusterIndex ? clusterSize : 1);
  case GridSize:
    return launch.grid[special.axis];
  case Clusters:
    return launch.grid[special.axis] / clusterSize;
  case ClusterSize:
    return clusterSize;
  case Rank:
    return special.axis == 0 ? block.rank : 0;
  case Lane:
    return lane;
  case Warp:
    return index;
  case SharedBase:
    break;
  }
  return block.rank << rankShift;
}

void Warp::start() {
  for (const SpecialRegister &special : code.specialRegisters) {
    if (special.kind != SpecialRegister::Kind::BlockIndex &&
        special.kind != SpecialRegister::Kind::ClusterIndex)
      continue;
    registers.words(special.slot).fill(static_cast<std::uint32_t>(valueOf(special, 0)));
  }
  const unsigned threads = std::min(warpSize, cluster.threadsPerBlock() - (index * warpSize));
  live = allLanes >> (warpSize - threads);
  running.assign(1, {code.labels.front(), live});
  if (queues.startedProducts > 0)
    std::ranges::fill(inFlight, 0);
  queues = {};
  for (std::vector<PendingCopy> &pending : copies)
    pending.clear();
  if (std::exchange(hasSyncedLanes, false))
    laneSyncedAt = {};
  seen.clear();
  accessor.cluster = static_cast<std::uint32_t>(cluster.firstBlock() + 1);
  accessor.epoch.time = 1;
}

bool Warp::run() {
  bool hasMoved = false;
  jumpsLeft = jumpsPerTurn;
  memory.changeAccessor();
  for (std::size_t position = 0; position < running.size() && jumpsLeft > 0;) {
    if (runPath(position)) {
      hasMoved = true;
      mergePaths();
      position = 0;
    } else {
      ++position;
    }
  }
  return hasMoved;
}

inline LaneMask Warp::activeLanes(const Step &step, LaneMask lanes) const {
  if (!step.guard)
    return lanes;
  return lanes & (registers.whereTrue(*step.guard) ^ (step.isGuardNegated ? allLanes : 0));
}

/// Runs one path until it waits, jumps, or reaches the next one.
bool Warp::runPath(std::size_t position) {
  const auto [first, lanes] = running[position];
  const std::uint32_t next =
      position + 1 < running.size() ? running[position + 1].step : UINT32_MAX;
  std::uint32_t at = first;
  for (; at != next; ++at) {
    const Step &step = code.steps[at];
    const LaneMask active = activeLanes(step, lanes);
    if (active == 0)
      continue;
    if (queues.startedProducts > queues.endedProducts && step.startsStatement) {
      setLane(firstOf(active));
      checkInFlight(code.statements[step.statement]);
    }
    if (step.kind == Step::Kind::Compute) {
      registers.compute(step, active);
      continue;
    }
    setLane(firstOf(active));
    if (step.kind == Step::Kind::Act && step.action(*this, active))
      continue;
    if (step.kind == Step::Kind::Act && active == lanes)
      break;
    running[position] = {at + 1, lanes & ~active};
    if (step.kind == Step::Kind::Act)
      running.push_back({at, active});
    else
      branch(step, active);
    return true;
  }
  running[position].step = at;
  return at != first;
}

void Warp::branch(const Step &step, LaneMask lanes) {
  --jumpsLeft;
  if (step.kind == Step::Kind::Exit) {
    live &= ~lanes;
    cluster.liveThreads -= std::popcount(lanes);
  } else if (step.kind == Step::Kind::Jump) {
    running.push_back({code.labels[step.label], lanes});
  } else {
    forLanes(lanes, [&](unsigned lane) {
      running.push_back({code.labels[registers.get(step.sources[0], lane)], 1U << lane});
    });
  }
}

void Warp::mergePaths() {
  std::erase_if(running, [](const Path &path) { return path.lanes == 0; });
  if (running.size() < 2)
    return;
  std::ranges::sort(running, {}, &Path::step);
  std::size_t kept = 0;
  for (const Path &path : std::span(running).subspan(1)) {
    if (path.step == running[kept].step)
      running[kept].lanes |= path.lanes;
    else
      running[++kept] = path;
  }
  running.resize(kept + 1);
}

/// Compilers copy accumulators between PTX registers that ptxas then makes one.
void Warp::checkInFlight(const Statement &statement) {
  if (statement.opcode.starts_with("wgmma"))
    return;
  unsigned group = 0;
  for (const Slot slot : statement.reads)
    group = std::max(group, inFlight[placeOf(slot)]);
  if (group > queues.endedProducts && !statement.opcode.starts_with("mov"))
    failKernel(fmt::format("its {} reads the result of a wgmma before a wgmma.wait_group covers it",
                           statement.opcode));
  for (const Slot slot : statement.writes)
    inFlight[placeOf(slot)] = group;
}

std::byte *Warp::reachPrivate(Address address, const MemoryAccess &access, unsigned lane) {
  const bool isLocal = address >> windowShift == static_cast<Address>(StateSpace::Local);
  if (!isLocal && address >> windowShift != static_cast<Address>(StateSpace::Parameter))
    return memory.reach(address, access, accessor);
  const std::span<std::byte> bytes =
      isLocal ? std::span(localMemory).subspan(lane * code.localBytes, code.localBytes)
              : std::span(cluster.parameters);
  const std::size_t offset =
      address - windowOf(isLocal ? StateSpace::Local : StateSpace::Parameter);
  const char *name = isLocal ? "its local memory" : "the parameters";
  if (offset > bytes.size() || offset + access.bytes > bytes.size())
    failKernel(fmt::format("out-of-bounds access: it touches offset {} of {}, which has {} bytes",
                           static_cast<std::int32_t>(offset), name, bytes.size()));
  if (offset % access.alignment != 0)
    failKernel(fmt::format("misaligned access: it touches offset {} of {}, which needs a multiple "
                           "of {}",
                           offset, name, access.alignment));
  return &bytes[offset];
}

void Warp::tick() {
  ++accessor.epoch.time;
  memory.changeAccessor();
}

VectorClock Warp::past() const {
  VectorClock clock = seen;
  clock.add(now());
  return clock;
}

void Warp::releaseInto(VectorClock &clock) {
  clock.join(seen);
  clock.add(now());
  tick();
}

void Warp::acquire(const VectorClock &clock) {
  seen.join(clock);
  memory.changeAccessor();
}

void Warp::acquire(Epoch epoch) {
  seen.add(epoch);
  memory.changeAccessor();
}

void Warp::fenceAsyncProxy() {
  seen.fence(now());
  tick();
}

void Warp::synchronizeLanes(LaneMask lanes) {
  if (hasAll(lanes)) {
    seen.add(now());
  } else {
    hasSyncedLanes = true;
    forLanes(lanes, [&](unsigned lane) {
      forLanes(lanes, [&](unsigned other) { laneSyncedAt[lane][other] = now().time; });
    });
  }
  tick();
}

Accessor Warp::asyncAccessor(Epoch epoch, const VectorClock &before, AccessKind kind) const {
  memory.changeAccessor();
  return {accessor.cluster, accessor.thread, epoch, &before, nullptr, kind == AccessKind::Read};
}

void Warp::setNeedsFence(bool needsFence) {
  accessor.needsFence = needsFence;
  memory.changeAccessor();
}

} // namespace tiletune::inline runtime_emulator_machine
