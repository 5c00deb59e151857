#pragma once

#include "runtime/Device.h"

namespace tiletune {

/// A buffer on a device between two guard zones. A stray read there gets NaNs, and a stray write
/// is noticed.
class GuardedBuffer {
public:
  /// Null if there is no room. `salt` makes the guards unlike those of other buffers, so that
  /// copying one guard onto another is noticed too.
  static std::unique_ptr<GuardedBuffer> allocate(Device &device, std::size_t size, unsigned salt);
  GuardedBuffer(std::unique_ptr<Memory> memory, std::size_t size, unsigned salt);

  Address address() const { return memory->address() + guard.size(); }
  void write(Bytes contents) { memory->write(guard.size(), contents); }
  void fill(std::byte value) { memory->fill(guard.size(), size, value); }
  Bytes read() { return memory->read(guard.size(), size); }

  void resetGuards();
  /// "3 bytes past the end of", or nothing if the guards are whole.
  std::optional<std::string> findStrayWrite();

private:
  std::unique_ptr<Memory> memory;
  std::size_t size;
  std::vector<std::byte> guard;
};

} // namespace tiletune
