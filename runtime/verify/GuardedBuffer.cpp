#include "runtime/verify/GuardedBuffer.h"

#include <fmt/format.h>

#include <algorithm>

namespace tiletune::inline runtime_verify {
namespace {

constexpr std::size_t guardBytes = 16384;

/// A pair of these bytes, at an even offset, is the top of a NaN of every float type.
std::vector<std::byte> makeGuard(std::size_t size, unsigned salt) {
  const std::array pair = {static_cast<std::byte>(0xf0U | (salt & 0xfU)),
                           static_cast<std::byte>((salt & 0x10U) == 0 ? 0x7f : 0xff)};
  std::vector<std::byte> guard(size);
  for (std::size_t i = 0; i < size; ++i)
    guard[i] = pair[i % 2];
  return guard;
}

std::string countBytes(std::ptrdiff_t count) {
  return fmt::format("{} byte{}", count, count == 1 ? "" : "s");
}

} // namespace

std::unique_ptr<GuardedBuffer> GuardedBuffer::allocate(Device &device, std::size_t size,
                                                       std::optional<unsigned> salt) {
  auto buffer = std::make_unique<GuardedBuffer>();
  buffer->contentBytes = size;
  if (salt)
    buffer->guard = makeGuard(guardBytes + ((granule - (size % granule)) % granule), *salt);
  buffer->memory = device.allocate(std::max<std::size_t>(1, buffer->allocatedBytes()));
  return buffer->memory ? std::move(buffer) : nullptr;
}

void GuardedBuffer::resetGuards() {
  if (guard.empty())
    return;
  memory->write(0, std::span(guard).first(offset()));
  memory->write(offset() + size(), guard);
}

std::optional<std::string> GuardedBuffer::findStrayWrite() {
  if (guard.empty())
    return std::nullopt;
  const Bytes after = memory->read(offset() + size(), guard.size());
  if (!std::ranges::equal(after, guard))
    return countBytes(after.rend() -
                      std::mismatch(after.rbegin(), after.rend(), guard.rbegin()).first) +
           " past the end of";
  const Bytes before = memory->read(0, offset());
  if (auto changed = std::ranges::mismatch(before, guard).in1; changed != before.end())
    return countBytes(before.end() - changed) + " before the start of";
  return std::nullopt;
}

} // namespace tiletune::inline runtime_verify
