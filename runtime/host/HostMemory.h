#pragma once

#include "runtime/device/Device.h"

namespace tiletune::inline runtime_host {

/// Pages of their own between two ranges that fault, so that a stray kernel is stopped before it
/// reaches the runner's data.
class HostMemory final : public Memory {
public:
  /// Starts as zeros. Throws EnvironmentError if the system refuses.
  explicit HostMemory(std::size_t size);
  HostMemory(const HostMemory &) = delete;
  HostMemory &operator=(const HostMemory &) = delete;
  ~HostMemory() override;

  std::span<std::byte> bytes() const { return {start, size}; }
  /// Has a large, still unused memory show the same few pages over and over, so that it takes
  /// little room. Returns the part that is then left to fill; all of it for a small one.
  std::span<std::byte> repeatPages() const;
  /// Makes the memory read-only.
  void seal() const;

  Address address() const override { return reinterpret_cast<Address>(start); }
  void write(std::size_t offset, Bytes source) override;
  void fill(std::size_t offset, std::size_t count, std::byte value) override;
  void copyFrom(const Memory &source, std::size_t count) override;
  Bytes read(std::size_t offset, std::size_t count) override {
    return bytes().subspan(offset, count);
  }

private:
  void *mapping;
  std::byte *start = nullptr;
  std::size_t size;
};

/// Null if the machine has too little memory left.
std::unique_ptr<Memory> allocateOnHost(std::size_t bytes);

} // namespace tiletune::inline runtime_host
