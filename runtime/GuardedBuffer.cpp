#include "runtime/GuardedBuffer.h"

#include <fmt/format.h>

#include <algorithm>

namespace tiletune {
namespace {

constexpr std::size_t guardBytes = 16384;

} // namespace

std::unique_ptr<GuardedBuffer> GuardedBuffer::allocate(Device &device, std::size_t size,
                                                       unsigned salt) {
  std::unique_ptr<Memory> memory = device.allocate(size + (2 * guardBytes));
  return memory ? std::make_unique<GuardedBuffer>(std::move(memory), size, salt) : nullptr;
}

GuardedBuffer::GuardedBuffer(std::unique_ptr<Memory> memory, std::size_t size, unsigned salt)
    : memory(std::move(memory)), size(size), guard(guardBytes) {
  // A pair of these bytes, at an even offset, is the top of a NaN of every float type.
  for (std::size_t i = 0; i < guardBytes; i += 2) {
    guard[i] = static_cast<std::byte>(0xf0U | (salt & 0xfU));
    guard[i + 1] = static_cast<std::byte>((salt & 0x10U) == 0 ? 0x7f : 0xff);
  }
}

void GuardedBuffer::resetGuards() {
  memory->write(0, guard);
  memory->write(guardBytes + size, guard);
}

std::optional<std::string> GuardedBuffer::findStrayWrite() {
  const Bytes after = memory->read(guardBytes + size, guardBytes);
  if (auto changed = std::ranges::mismatch(after, guard).in1; changed != after.end())
    return fmt::format("{} bytes past the end of", changed - after.begin());
  const Bytes before = memory->read(0, guardBytes);
  if (auto changed = std::ranges::mismatch(before, guard).in1; changed != before.end())
    return fmt::format("{} bytes before the start of", before.end() - changed);
  return std::nullopt;
}

} // namespace tiletune
