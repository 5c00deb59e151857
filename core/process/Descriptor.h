#pragma once

#include <string>
#include <string_view>
#include <utility>

namespace tiletune::inline core_process {

/// Owns a file descriptor.
class Descriptor {
public:
  explicit Descriptor(int fd = -1) : fd(fd) {}
  Descriptor(Descriptor &&other) noexcept : fd(std::exchange(other.fd, -1)) {}
  Descriptor &operator=(Descriptor &&other) noexcept {
    std::swap(fd, other.fd);
    return *this;
  }
  ~Descriptor() { close(); }

  int get() const { return fd; }
  bool isOpen() const { return fd >= 0; }
  void close();

  /// Appends what one read gives. Returns false, and closes, at the end of the stream.
  bool readInto(std::string &buffer);
  /// Writes all of `bytes` to a blocking descriptor. Returns false on an error.
  bool writeAll(std::string_view bytes) const;

private:
  int fd;
};

} // namespace tiletune::inline core_process
