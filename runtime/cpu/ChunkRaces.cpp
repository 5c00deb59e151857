#include "runtime/cpu/ChunkRaces.h"

#include <bit>
#include <cstring>

namespace tiletune::inline runtime_cpu {

using accesshooks::Use;

void ChunkRaces::beginLoop() {
  firstChunk = chunk + 1;
  histories.clear();
}

void ChunkRaces::takeOver(Line &line) {
  if (line.chunk < firstChunk) {
    line.earlier = nullptr;
  } else {
    if (!line.earlier)
      line.earlier = &histories.emplace_back();
    for (const auto field :
         {&Uses::readFirst, &Uses::written, &Uses::rewritten, &Uses::readBack, &Uses::atomic})
      line.earlier->*field |= line.uses.*field;
  }
  line.chunk = chunk;
  line.uses = {};
}

const char *ChunkRaces::record(Line &line, Use use, std::uint64_t bytes) {
  Uses &own = line.uses;
  if (use == Use::Read) {
    own.readFirst |= bytes & ~own.written;
    own.readBack |= bytes & own.written;
  } else if (use == Use::Write) {
    own.rewritten |= bytes & own.written;
    own.written |= bytes;
  } else {
    own.atomic |= bytes;
  }
  if (!line.earlier)
    return nullptr;
  const Uses &other = *line.earlier;
  if (((own.readFirst | own.atomic) & other.written) | (own.readBack & other.rewritten))
    return "writes";
  if (((own.written | own.atomic) & other.readFirst) | (own.rewritten & other.readBack))
    return "reads";
  return (own.readFirst | own.written) & other.atomic ? "updates" : nullptr;
}

void ChunkRaces::noteOverlap(const Shadow &shadow, const Line &line, std::size_t offset) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const auto *start = reinterpret_cast<const std::byte *>(shadow.start + offset);
  Overlap &overlap = overlaps.emplace_back(Overlap{&line, start});
  std::memcpy(overlap.before.data(), start, std::min(lineBytes, shadow.bytes - offset));
}

const char *ChunkRaces::access(Shadow &shadow, Use use, Address address, std::size_t bytes) {
  auto *lines = reinterpret_cast<Line *>(shadow.memory.bytes().data());
  for (std::size_t offset = address - shadow.start; bytes > 0;) {
    const std::size_t first = offset % lineBytes;
    const std::size_t count = std::min(bytes, lineBytes - first);
    const std::uint64_t mask = ~std::uint64_t{0} >> (lineBytes - count) << first;
    Line &line = lines[offset / lineBytes];
    if (line.chunk != chunk)
      takeOver(line);
    if (use == Use::Write && line.earlier && (line.earlier->written & mask) != 0 &&
        (line.earlier->written & line.uses.written) == 0)
      noteOverlap(shadow, line, offset - first);
    if (const char *verb = record(line, use, mask))
      return verb;
    offset += count;
    bytes -= count;
  }
  return nullptr;
}

std::optional<Address> ChunkRaces::endChunk() {
  for (const auto &[line, start, before] : overlaps)
    for (std::uint64_t left = line->uses.written & line->earlier->written; left != 0;
         left &= left - 1)
      if (const int byte = std::countr_zero(left); start[byte] != before[byte])
        return reinterpret_cast<Address>(start + byte);
  overlaps.clear();
  return std::nullopt;
}

} // namespace tiletune::inline runtime_cpu
