#include "runtime/inprocess/SharedThreadPool.h"

#include "runtime/host/KernelImports.h"

#include <unistd.h>

namespace tiletune::inline runtime_inprocess {

std::shared_ptr<SharedThreadPool> SharedThreadPool::ofSize(int threads) {
  static std::mutex mutex;
  static std::map<int, std::weak_ptr<SharedThreadPool>> pools;
  const std::scoped_lock lock(mutex);
  std::shared_ptr<SharedThreadPool> shared = pools[threads].lock();
  if (!shared || !shared->hasThreads())
    pools[threads] = shared = std::make_shared<SharedThreadPool>(threads);
  return shared;
}

SharedThreadPool::SharedThreadPool(int threads)
    : owner(getpid()), pool(std::make_unique<ThreadPool>(threads)) {}

SharedThreadPool::~SharedThreadPool() {
  // The child of a fork would wait forever for the threads to end.
  if (!hasThreads()) [[maybe_unused]]
    const ThreadPool *abandoned = pool.release();
}

bool SharedThreadPool::hasThreads() const { return getpid() == owner; }

void SharedThreadPool::run(void (*entry)(void **), void **operands) {
  const std::unique_lock lock(inUse, std::try_to_lock);
  setKernelThreadPool(lock.owns_lock() && hasThreads() ? pool.get() : nullptr);
  entry(operands);
  setKernelThreadPool(nullptr);
}

} // namespace tiletune::inline runtime_inprocess
