#pragma once

#include "runtime/device/Device.h"

namespace tiletune::inline runtime_verify {

/// A buffer on a device between two guard zones. A stray read there gets NaNs, and a stray write
/// is noticed.
class GuardedBuffer {
public:
  /// With its guard zones, a buffer takes a multiple of this many bytes.
  static constexpr std::size_t granule = 16;

  /// Null if there is no room. `salt` makes the guards unlike those of other buffers, so that
  /// copying one guard onto another is noticed too. Without one there are no guards.
  static std::unique_ptr<GuardedBuffer> allocate(Device &device, std::size_t size,
                                                 std::optional<unsigned> salt);

  Address address() const { return memory->address() + offset(); }
  std::size_t size() const { return contentBytes; }
  void write(Bytes contents) { memory->write(offset(), contents); }
  void fill(std::byte value) { memory->fill(offset(), size(), value); }
  Bytes read() { return memory->read(offset(), size()); }

  /// The buffer with its guards, in which the contents start at `offset`.
  Memory &allocation() const { return *memory; }
  std::size_t allocatedBytes() const { return offset() + size() + guard.size(); }
  std::size_t offset() const { return guard.size() / granule * granule; }
  /// Takes the contents and the guards of a buffer of the same size on the same device.
  void copyFrom(const GuardedBuffer &other) { memory->copyFrom(*other.memory, allocatedBytes()); }

  void resetGuards();
  /// "3 bytes past the end of", or nothing if the guards are intact.
  std::optional<std::string> findStrayWrite();

private:
  std::unique_ptr<Memory> memory;
  std::size_t contentBytes = 0;
  std::vector<std::byte> guard; ///< What follows the contents. Its start also precedes them.
};

} // namespace tiletune::inline runtime_verify
