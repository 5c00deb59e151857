#pragma once

#include "core/Error.h"

#include <cstddef>
#include <span>
#include <sys/mman.h>

namespace tiletune::inline runtime_emulator {

/// A stack above a range that faults. A block has up to 1,024 of them, so the wide fences of a
/// HostMemory would take gigabytes of address space. Boost's own is in a part of its static library
/// that cannot be linked into a shared one.
class FiberStack {
public:
  explicit FiberStack(std::size_t size)
      : mapping(mmap(nullptr, fenceBytes + size, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0)),
        size(size) {
    if (mapping == MAP_FAILED)
      throwSystemError("cannot allocate a stack for each of the block's threads");
    mprotect(mapping, fenceBytes, PROT_NONE);
  }
  FiberStack(const FiberStack &) = delete;
  FiberStack &operator=(const FiberStack &) = delete;
  ~FiberStack() { munmap(mapping, fenceBytes + size); }

  std::span<std::byte> bytes() const {
    return {static_cast<std::byte *>(mapping) + fenceBytes, size};
  }

private:
  static constexpr std::size_t fenceBytes = std::size_t{64} << 10;

  void *mapping;
  std::size_t size;
};

} // namespace tiletune::inline runtime_emulator
