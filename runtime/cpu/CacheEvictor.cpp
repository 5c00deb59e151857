#include "runtime/cpu/CacheEvictor.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace tiletune::inline runtime_cpu {
namespace {

constexpr std::size_t lineBytes = 64;

#ifdef __x86_64__
bool canFlush() { return __builtin_cpu_supports("clflushopt"); }

__attribute__((target("clflushopt"))) void flush(const Argument &buffer) {
  auto *start = reinterpret_cast<std::byte *>(buffer.value); // NOLINT(performance-no-int-to-ptr)
  for (std::size_t i = 0; i < buffer.bytes; i += lineBytes)
    _mm_clflushopt(start + i);
  _mm_mfence();
}
#else
bool canFlush() { return false; }
void flush(const Argument &) {}
#endif

} // namespace

void CacheEvictor::evict(std::span<const Argument> arguments) {
  std::size_t total = 0;
  for (const Argument &argument : arguments)
    total += argument.bytes;
  // Flushing is exact but visits every line. Little of a far larger buffer is in the cache.
  if (!canFlush() || total > 4 * cacheBytes) {
    sweep();
    return;
  }
  for (const Argument &argument : arguments)
    flush(argument);
}

/// Reads, so that the kernel finds no dirty lines whose write-back it would pay for.
void CacheEvictor::sweep() {
  const std::size_t size = 2 * cacheBytes;
  if (!filler) {
    filler = std::make_unique<HostMemory>(size);
    filler->fill(0, size, std::byte{1});
  }
  const volatile std::byte *start = filler->bytes().data();
  pool.forEach(static_cast<std::int64_t>(size / lineBytes),
               [&](std::size_t begin, std::size_t end) {
                 for (std::size_t line = begin; line < end; ++line)
                   (void)start[line * lineBytes];
               });
}

} // namespace tiletune::inline runtime_cpu
