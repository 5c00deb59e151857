#include "core/process/Descriptor.h"

#include <array>
#include <cerrno>
#include <unistd.h>

namespace tiletune::inline core_process {

void Descriptor::close() {
  if (isOpen())
    ::close(std::exchange(fd, -1));
}

bool Descriptor::readInto(std::string &buffer) {
  std::array<char, 65536> chunk;
  const ssize_t count = ::read(fd, chunk.data(), chunk.size());
  if (count > 0)
    buffer.append(chunk.data(), static_cast<std::size_t>(count));
  else if (count == 0 || (errno != EINTR && errno != EAGAIN))
    close();
  return isOpen();
}

bool Descriptor::writeAll(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = ::write(fd, bytes.data(), bytes.size());
    if (count > 0)
      bytes.remove_prefix(static_cast<std::size_t>(count));
    else if (errno != EINTR)
      return false;
  }
  return true;
}

} // namespace tiletune::inline core_process
