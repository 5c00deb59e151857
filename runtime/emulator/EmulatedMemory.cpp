#include "runtime/emulator/EmulatedMemory.h"

#include <fmt/format.h>

#include <cstring>

namespace tiletune::inline runtime_emulator {
namespace {

const char *verbFor(AccessKind kind) {
  if (kind == AccessKind::Atomic)
    return "updates";
  return kind == AccessKind::Read ? "reads" : "writes";
}

std::string describe(AccessKind kind, Address address, std::size_t bytes, const Region &region) {
  return fmt::format("{} {} bytes at offset {} of {}", verbFor(kind), bytes,
                     static_cast<std::int64_t>(address - region.start), region.name);
}

} // namespace

EmulatedMemory::EmulatedMemory(std::vector<Region> all, std::size_t granule)
    : regions(std::move(all)), granule(granule) {
  for (const Region &region : regions)
    detectors.emplace_back(region.bytes / granule, region.kind == Region::Kind::Shared);
}

void EmulatedMemory::beginBlock(CheckLevel level) {
  checkLevel = level;
  for (const Region &region : regions)
    if (region.kind == Region::Kind::Shared)
      std::memset(bytesAt(region.start), 0xff, region.bytes);
}

bool EmulatedMemory::check(AccessKind kind, Address address, std::size_t bytes,
                           std::size_t alignment, std::size_t site, const Accessor &by,
                           const std::byte *value) {
  ++accessCount;
  const auto region = std::ranges::find_if(regions, [&](const Region &candidate) {
    return address - candidate.start < candidate.bytes &&
           address - candidate.start + bytes <= candidate.bytes;
  });
  if (region == regions.end())
    return false;
  if ((address & (firstAccessBytes(bytes, alignment) - 1)) != 0)
    throw KernelFailure(Status::WrongResult,
                        fmt::format("misaligned access: it {}, which needs a multiple of {}",
                                    describe(kind, address, bytes, *region),
                                    firstAccessBytes(bytes, alignment)));
  if (checkLevel == CheckLevel::Bounds ||
      (checkLevel == CheckLevel::Writes &&
       (kind == AccessKind::Read || region->kind == Region::Kind::Shared)))
    return true;
  if (kind != AccessKind::Read || region->kind != Region::Kind::Input)
    track(region - regions.begin(), kind, address, bytes, by, value);
  if (checkLevel == CheckLevel::RacesAndCounts && site != uncounted) {
    // One site may touch both kinds of memory, as cp.async does.
    const bool shared = region->kind == Region::Kind::Shared;
    counter.record((2 * site) + (shared ? 1 : 0), by.thread,
                   {address, static_cast<std::uint32_t>(bytes),
                    static_cast<std::uint32_t>(alignment), shared, kind != AccessKind::Read});
  }
  return true;
}

void EmulatedMemory::track(std::size_t index, AccessKind kind, Address address, std::size_t bytes,
                           const Accessor &by, const std::byte *value) {
  const Region &region = regions[index];
  const int shift = std::countr_zero(granule);
  for (std::size_t offset = 0; offset < bytes; offset += granule) {
    const bool same = value && std::memcmp(bytesAt(address + offset), value + offset, granule) == 0;
    const std::optional<RaceDetector::Conflict> conflict = detectors[index].access(
        (address + offset - region.start) >> shift, same ? AccessKind::SameValueWrite : kind, by);
    if (!conflict)
      continue;
    std::string other = fmt::format("thread {}", conflict->thread);
    if (conflict->block != by.block)
      other += fmt::format(" of block {}", conflict->block - 1);
    else if (conflict->thread == by.thread)
      other = "another thread";
    throw KernelFailure(Status::WrongResult,
                        fmt::format("race: it {}, which {} {} with no barrier between",
                                    describe(kind, address, bytes, region), other,
                                    conflict->wasWrite ? "writes" : "reads"));
  }
}

void EmulatedMemory::failOutOfBounds(AccessKind kind, Address address, std::size_t bytes) const {
  const Region &nearest = *std::ranges::min_element(regions, {}, [&](const Region &region) {
    return address < region.start ? region.start - address
                                  : address - std::min(address, region.start + region.bytes);
  });
  throw KernelFailure(Status::WrongResult,
                      fmt::format("out-of-bounds access: it {}, which has {} bytes",
                                  describe(kind, address, bytes, nearest), nearest.bytes));
}

std::uint64_t EmulatedMemory::effort() const {
  std::uint64_t total = accessCount;
  for (const RaceDetector &detector : detectors)
    total += 4 * detector.allocatedCells();
  return total;
}

} // namespace tiletune::inline runtime_emulator
