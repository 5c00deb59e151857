#pragma once

#include "runtime/host/ThreadPool.h"

#include <memory>
#include <mutex>
#include <sys/types.h>

namespace tiletune::inline runtime_inprocess {

/// A thread pool for all the loaded kernels that were tuned with one number of threads. With a pool
/// for each, the threads of one kernel would still be spinning while the next kernel runs.
class SharedThreadPool {
public:
  /// Its threads end with the last reference. Throws EnvironmentError if they cannot start.
  static std::shared_ptr<SharedThreadPool> ofSize(int threads);

  explicit SharedThreadPool(int threads);
  SharedThreadPool(const SharedThreadPool &) = delete;
  SharedThreadPool &operator=(const SharedThreadPool &) = delete;
  ~SharedThreadPool();

  /// Calls a kernel's entry. A caller that finds the pool in use runs the parallel loops alone, and
  /// so does the child of a fork.
  void run(void (*entry)(void **), void **operands);

private:
  bool hasThreads() const;

  pid_t owner;
  std::mutex inUse;
  std::unique_ptr<ThreadPool> pool;
};

} // namespace tiletune::inline runtime_inprocess
