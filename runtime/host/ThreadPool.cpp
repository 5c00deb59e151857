#include "runtime/host/ThreadPool.h"

#include "core/Error.h"
#include "core/Time.h"

#include <algorithm>
#include <system_error>

namespace tiletune::inline runtime_host {
namespace {

using namespace std::chrono_literals;

/// Waits until `value` is no longer `old`. Waking a sleeping thread takes tens of microseconds,
/// more than many kernels do.
void awaitChange(const std::atomic<int> &value, int old) {
  const Seconds end = steadyNow() + 2ms;
  for (unsigned spins = 1; value.load() == old; ++spins) {
    if (spins % 1024 != 0)
      continue;
    if (steadyNow() < end)
      std::this_thread::yield();
    else
      value.wait(old);
  }
}

} // namespace

ThreadPool::ThreadPool(int size) {
  threads.reserve(std::max(0, size - 1));
  try {
    for (int i = 1; i < size; ++i)
      threads.emplace_back([this] { workerLoop(); });
  } catch (const std::system_error &error) {
    dispatch({.stop = true});
    throw EnvironmentError(std::string("cannot start the threads for CPU kernels: ") +
                           error.what());
  }
}

ThreadPool::~ThreadPool() { dispatch({.stop = true}); }

void ThreadPool::run(std::int64_t count, Body body, void *context) {
  if (count > 1 && !threads.empty())
    dispatch(
        {count, std::max<std::int64_t>(1, count / (std::int64_t{16} * size())), body, context});
  else if (count > 0)
    body(context, 0, count);
}

void ThreadPool::dispatch(const Loop &next) {
  loop = next;
  nextChunk = 0;
  busy = static_cast<int>(threads.size());
  ++generation;
  generation.notify_all();
  runChunks();
  for (int left = busy; left > 0; left = busy)
    awaitChange(busy, left);
}

void ThreadPool::runChunks() {
  for (std::int64_t begin = nextChunk.fetch_add(loop.grain); begin < loop.count;
       begin = nextChunk.fetch_add(loop.grain))
    loop.body(loop.context, begin, std::min(begin + loop.grain, loop.count));
}

void ThreadPool::workerLoop() {
  for (int seen = 0;; ++seen) {
    awaitChange(generation, seen);
    const bool stop = loop.stop;
    runChunks();
    if (--busy == 0)
      busy.notify_one();
    if (stop)
      return;
  }
}

} // namespace tiletune::inline runtime_host
