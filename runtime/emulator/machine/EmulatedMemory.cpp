#include "runtime/emulator/machine/EmulatedMemory.h"

#include "runtime/emulator/machine/Faults.h"

#include <fmt/format.h>

#include <cstring>
#include <utility>

namespace tiletune::inline runtime_emulator_machine {
namespace {

const char *verbFor(AccessKind kind) {
  if (kind == AccessKind::Atomic)
    return "updates";
  return kind == AccessKind::Read ? "reads" : "writes";
}

std::string describeAccess(Address address, const MemoryAccess &access, const Region &region) {
  return fmt::format("{} {} bytes at offset {} of {}", verbFor(access.kind), access.bytes,
                     static_cast<std::int64_t>(address - region.start), region.name);
}

} // namespace

EmulatedMemory::EmulatedMemory(std::vector<Region> regions, std::size_t globalGranule,
                               std::size_t sharedGranule)
    : globalGranule(globalGranule) {
  std::size_t sharedBytes = 0;
  for (const Region &region : regions)
    sharedBytes += region.kind == Region::Kind::Shared ? region.bytes : 0;
  shared.resize(sharedBytes);
  std::byte *next = shared.data();
  for (Region &region : regions) {
    const bool isShared = region.kind == Region::Kind::Shared;
    const std::size_t granule = isShared ? sharedGranule : globalGranule;
    std::byte *data = isShared ? std::exchange(next, next + region.bytes) : bytesAt(region.start);
    RaceDetector detector(region.bytes / granule, isShared, sets);
    areas.push_back({std::move(region), data, granule, std::move(detector)});
  }
}

void EmulatedMemory::beginCluster(CheckLevel level, Agent warps) {
  checkLevel = level;
  warpAgents = warps;
  agentNames.assign(warps, "another warp");
  sets.clear();
  if (!shared.empty())
    std::memset(shared.data(), 0xff, shared.size());
}

Agent EmulatedMemory::addAgent(const char *name) {
  agentNames.push_back(name);
  return agentNames.size() - 1;
}

EmulatedMemory::Area &EmulatedMemory::search(Address address, const MemoryAccess &access) {
  const auto found = std::ranges::find_if(
      areas, [&](const Area &area) { return area.holds(address, access.bytes); });
  if (areas.empty())
    failKernel("out-of-bounds access: the kernel has no memory");
  if (found == areas.end()) {
    const Region &nearest = std::ranges::min_element(areas, {}, [&](const Area &area) {
                              const Region &region = area.region;
                              return address < region.start
                                         ? region.start - address
                                         : address - std::min(address, region.start + region.bytes);
                            })->region;
    failKernel(fmt::format("out-of-bounds access: it {}, which has {} bytes",
                           describeAccess(address, access, nearest), nearest.bytes));
  }
  if (address % access.alignment != 0)
    failKernel(fmt::format("misaligned access: it {}, which needs a multiple of {}",
                           describeAccess(address, access, found->region), access.alignment));
  return *found;
}

void EmulatedMemory::track(Area &area, Address address, const MemoryAccess &access,
                           const Accessor &by) {
  const Region &region = area.region;
  const bool isShared = region.kind == Region::Kind::Shared;
  const bool isRead = access.kind == AccessKind::Read;
  if (checkLevel == CheckLevel::Writes && (isRead || isShared))
    return;
  // One site may touch both kinds of memory, as cp.async does.
  if (checkLevel == CheckLevel::RacesAndCounts && access.site != MemoryAccess::uncounted &&
      by.thread < maxThreadsPerBlock)
    counter.record((2 * access.site) + (isShared ? 1 : 0), by.thread,
                   {address, static_cast<std::uint32_t>(access.bytes),
                    static_cast<std::uint32_t>(access.alignment), isShared, !isRead});
  if (isRead && region.kind == Region::Kind::Input)
    return;
  const std::size_t first = address - region.start;
  const int shift = std::countr_zero(area.granule);
  for (std::size_t done = 0; done < access.bytes; done += area.granule) {
    const bool isSame =
        access.value && std::memcmp(area.data + first + done, access.value + done,
                                    std::min(area.granule, access.bytes - done)) == 0;
    const std::optional<RaceDetector::Conflict> conflict = area.detector.access(
        (first + done) >> shift, isSame ? AccessKind::SameValueWrite : access.kind, by);
    if (!conflict)
      continue;
    if (hasFences)
      failForLackOf("a model of threads that pass data to each other through fences");
    failKernel(fmt::format("race: {} {}, which {}", by.isThread() ? "it" : nameOf(by.epoch.agent),
                           describeAccess(address, access, region), describe(*conflict, by)));
  }
}

std::string EmulatedMemory::describe(const RaceDetector::Conflict &conflict,
                                     const Accessor &by) const {
  const unsigned rank = conflict.thread / maxThreadsPerBlock;
  std::string other = fmt::format("thread {}", conflict.thread % maxThreadsPerBlock);
  const char *missing = "barrier";
  if (conflict.epoch && conflict.epoch->agent >= warpAgents) {
    other = nameOf(conflict.epoch->agent);
    missing = "wait for it";
  } else if (conflict.cluster != by.cluster || rank != by.thread / maxThreadsPerBlock) {
    other += fmt::format(" of block {}", conflict.cluster - 1 + rank);
  } else if (conflict.thread == by.thread && by.isThread()) {
    other = "another thread";
  }
  if (conflict.epoch && by.seen->covers(*conflict.epoch))
    missing = "fence.proxy.async";
  return fmt::format("{} {} with no {} between", other, conflict.wasWrite ? "writes" : "reads",
                     missing);
}

std::uint64_t EmulatedMemory::effort() const {
  std::uint64_t total = accessCount;
  for (const Area &area : areas)
    total += 4 * area.detector.allocatedCells();
  return total;
}

} // namespace tiletune::inline runtime_emulator_machine
