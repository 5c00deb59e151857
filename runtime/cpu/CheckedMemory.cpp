#include "runtime/cpu/CheckedMemory.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

namespace tiletune::inline runtime_cpu {
namespace {

using accesshooks::Use;
using Access = CheckedMemory::Access;

bool isEmpty(const Access &access) { return access.lanes == 0 || access.laneBytes == 0; }

/// The address and the size of the range from the first active lane to the last.
std::pair<Address, std::size_t> extentOf(const Access &access) {
  const int first = std::countr_zero(access.lanes);
  return {access.address + (first * access.laneBytes),
          std::bit_width(access.lanes >> first) * access.laneBytes};
}

std::string describe(const Access &access, std::string_view name, Address start) {
  const char *verb = "reads";
  if (access.use == Use::Write || access.use == Use::Atomic)
    verb = access.use == Use::Write ? "writes" : "updates";
  const auto [address, bytes] = extentOf(access);
  return fmt::format("{} {} bytes at offset {} of {}", verb, bytes,
                     static_cast<std::int64_t>(address - start), name);
}

} // namespace

void CheckedMemory::add(std::string_view name, Address start, std::size_t bytes, bool isInput) {
  const auto first = std::ranges::partition_point(buffers, [&](const Buffer &buffer) {
    return buffer.start < start && buffer.start + buffer.bytes <= start;
  });
  const auto last =
      std::ranges::lower_bound(first, buffers.end(), start + bytes, {}, &Buffer::start);
  buffers.insert(buffers.erase(first, last), {name, start, bytes, isInput, chunk.has_value()});
}

void CheckedMemory::remove(Address start) {
  std::erase_if(buffers, [&](const Buffer &buffer) { return buffer.start == start; });
}

void CheckedMemory::beginLoop() {
  ++loop;
  races.beginLoop();
}

void CheckedMemory::beginChunk(std::int64_t number) {
  chunk = number;
  races.beginChunk();
  count(1);
}

void CheckedMemory::endChunk() {
  if (const std::optional<Address> address = races.endChunk()) {
    const Buffer &buffer = *find(*address, 1);
    failRace(fmt::format("writes offset {} of {}, where another chunk writes a different value",
                         *address - buffer.start, buffer.name));
  }
  std::erase_if(buffers, [](const Buffer &buffer) { return buffer.isPrivate; });
  chunk.reset();
}

CheckedMemory::Buffer *CheckedMemory::find(Address address, std::size_t bytes) {
  const auto next = std::ranges::upper_bound(buffers, address, {}, &Buffer::start);
  if (next == buffers.begin())
    return nullptr;
  Buffer &buffer = next[-1];
  return bytes <= buffer.bytes && address - buffer.start <= buffer.bytes - bytes ? &buffer
                                                                                 : nullptr;
}

CheckedMemory::Buffer *CheckedMemory::findForLoop(const Access &access, std::uint64_t iterations) {
  std::int64_t distance = 0;
  if (__builtin_mul_overflow(iterations - 1, access.stride, &distance))
    return nullptr;
  const auto [address, bytes] = extentOf(access);
  Buffer *buffer = find(address, bytes);
  return buffer == find(address + distance, bytes) ? buffer : nullptr;
}

bool CheckedMemory::mayRace(const Buffer &buffer, Use use) const {
  return chunk && !buffer.isPrivate && use != Use::Fetch && (use != Use::Read || !buffer.isInput);
}

void CheckedMemory::checkRaces(Buffer &buffer, const Access &access) {
  if (!buffer.shadow)
    buffer.shadow = std::make_unique<ChunkRaces::Shadow>(buffer.start, buffer.bytes);
  for (std::uint64_t left = access.lanes; left != 0;) {
    const int first = std::countr_zero(left);
    const int adjacent = std::countr_one(left >> first);
    if (const char *verb =
            races.access(*buffer.shadow, access.use, access.address + (first * access.laneBytes),
                         adjacent * access.laneBytes))
      failRace(fmt::format("{}, which another chunk {}",
                           describe(access, buffer.name, buffer.start), verb));
    left &= left + (std::uint64_t{1} << first); // The carry clears the run.
  }
}

void CheckedMemory::check(const Access &access) {
  count(1);
  if (isEmpty(access))
    return;
  const auto [address, bytes] = extentOf(access);
  Buffer *buffer = find(address, bytes);
  if (!buffer)
    failOutOfBounds(access);
  if (mayRace(*buffer, access.use))
    checkRaces(*buffer, access);
}

void CheckedMemory::checkLoop(std::span<const Access> accesses, std::uint64_t iterations) {
  count(iterations);
  // An access that leaves its buffer is stepped through too, to find where it does.
  racing.clear();
  bool moves = false;
  for (const Access &access : accesses) {
    if (isEmpty(access))
      continue;
    Buffer *buffer = findForLoop(access, iterations);
    if (buffer && !mayRace(*buffer, access.use))
      continue;
    racing.emplace_back(buffer, access);
    moves |= access.stride != 0;
  }
  // In one place, a third iteration does nothing that the second has not done.
  for (std::uint64_t left = moves ? iterations : std::min<std::uint64_t>(iterations, 2); left > 0;
       --left) {
    count(racing.size());
    for (auto &[buffer, access] : racing) {
      if (buffer)
        checkRaces(*buffer, access);
      else
        check(access);
      access.address += access.stride;
    }
  }
}

void CheckedMemory::count(std::uint64_t work) {
  workSinceAlive += work;
  if (workSinceAlive < 1U << 18U)
    return;
  workSinceAlive = 0;
  alive();
}

void CheckedMemory::failOutOfBounds(const Access &access) const {
  const Address address = extentOf(access).first;
  const Buffer &nearest = *std::ranges::min_element(buffers, {}, [&](const Buffer &buffer) {
    return address < buffer.start ? buffer.start - address
                                  : address - std::min(address, buffer.start + buffer.bytes - 1);
  });
  throw KernelFailure(Status::WrongResult,
                      fmt::format("out-of-bounds access: it {}, which has {} bytes",
                                  describe(access, nearest.name, nearest.start), nearest.bytes));
}

void CheckedMemory::failRace(const std::string &what) const {
  throw KernelFailure(Status::WrongResult, fmt::format("race: chunk {} of parallel loop {} {}",
                                                       chunk.value_or(0), loop, what));
}

} // namespace tiletune::inline runtime_cpu
