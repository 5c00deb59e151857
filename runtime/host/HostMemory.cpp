#include "runtime/host/HostMemory.h"

#include "core/Error.h"
#include "core/Text.h"
#include "core/process/Descriptor.h"
#include "runtime/host/HostLimits.h"

#include <cstring>
#include <sys/mman.h>
#include <unistd.h>

namespace tiletune::inline runtime_host {
namespace {

/// Also the size of a huge page, on which the usable range starts.
constexpr std::size_t fenceBytes = std::size_t{2} << 20;

std::size_t mappedBytes(std::size_t size) { return size + (3 * fenceBytes); }

} // namespace

HostMemory::HostMemory(std::size_t size)
    : mapping(mmap(nullptr, mappedBytes(size), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)),
      size(size) {
  const std::string complaint = "cannot allocate " + formatBytes(static_cast<double>(size));
  if (mapping == MAP_FAILED)
    throwSystemError(complaint);
  start = static_cast<std::byte *>(mapping) + (2 * fenceBytes) -
          (reinterpret_cast<Address>(mapping) % fenceBytes);
  if (mprotect(start, size, PROT_READ | PROT_WRITE) != 0) {
    munmap(mapping, mappedBytes(size));
    throwSystemError(complaint);
  }
  // With small pages, times vary with the physical pages that a process happens to get.
  madvise(start, size, MADV_HUGEPAGE);
}

HostMemory::~HostMemory() { munmap(mapping, mappedBytes(size)); }

std::unique_ptr<Memory> allocateOnHost(std::size_t bytes) {
  // Linux grants more than it has, and kills the process when the pages are touched.
  if (static_cast<double>(bytes) > 0.45 * availableMemory())
    return nullptr;
  return std::make_unique<HostMemory>(bytes);
}

std::span<std::byte> HostMemory::repeatPages() const {
  // A prime number of pages, so that no stride or overflow of an index is likely to be a multiple.
  const auto period = static_cast<std::size_t>(4099 * sysconf(_SC_PAGESIZE));
  if (size < 4 * period)
    return bytes();
  const Descriptor pages(memfd_create("tiletune", MFD_CLOEXEC));
  if (!pages.isOpen() || ftruncate(pages.get(), static_cast<off_t>(period)) != 0)
    return bytes();
  for (std::size_t offset = 0; offset < size; offset += period)
    if (mmap(start + offset, std::min(period, size - offset), PROT_READ | PROT_WRITE,
             MAP_SHARED | MAP_FIXED, pages.get(), 0) == MAP_FAILED)
      throwSystemError("cannot map the test data");
  return bytes().first(period);
}

void HostMemory::seal() const { mprotect(start, size, PROT_READ); }

void HostMemory::write(std::size_t offset, Bytes source) {
  std::memcpy(start + offset, source.data(), source.size());
}

void HostMemory::copyFrom(const Memory &source, std::size_t count) {
  write(0, dynamic_cast<const HostMemory &>(source).bytes().first(count));
}

void HostMemory::fill(std::size_t offset, std::size_t count, std::byte value) {
  std::memset(start + offset, static_cast<int>(value), count);
}

} // namespace tiletune::inline runtime_host
