#pragma once

#include "runtime/host/HostMemory.h"
#include "runtime/host/ThreadPool.h"

namespace tiletune::inline runtime_cpu {

/// Takes buffers out of the CPU's caches.
class CacheEvictor {
public:
  CacheEvictor(ThreadPool &pool, std::size_t cacheBytes) : pool(pool), cacheBytes(cacheBytes) {}

  void evict(std::span<const Argument> arguments);

private:
  void sweep();

  ThreadPool &pool;
  std::size_t cacheBytes;
  std::unique_ptr<HostMemory> filler;
};

} // namespace tiletune::inline runtime_cpu
