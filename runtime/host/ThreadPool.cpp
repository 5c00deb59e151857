#include "runtime/host/ThreadPool.h"

#include "core/Error.h"
#include "core/Time.h"

#include <algorithm>
#include <system_error>

namespace tiletune::inline runtime_host {
namespace {

using namespace std::chrono_literals;

/// Waits until `value` is no longer `old`. Waking a sleeping thread takes tens of microseconds,
/// more than many kernels do. Yielding to a busy program would cost a whole time slice.
void awaitChange(const std::atomic<int> &value, int old) {
  const Seconds end = steadyNow() + 1ms;
  while (value.load() == old)
    if (steadyNow() > end)
      value.wait(old);
}

} // namespace

ThreadPool::ThreadPool(int size) {
  threads.reserve(std::max(0, size - 1));
  try {
    for (int i = 1; i < size; ++i)
      threads.emplace_back([this] { workerLoop(); });
  } catch (const std::system_error &error) {
    stop();
    throw EnvironmentError(std::string("cannot start the threads for CPU kernels: ") +
                           error.what());
  }
}

ThreadPool::~ThreadPool() { stop(); }

void ThreadPool::stop() {
  isStopping = true;
  ++generation;
  generation.notify_all();
}

void ThreadPool::run(std::int64_t count, Body body, void *context) {
  if (count > 1 && !threads.empty()) {
    open({count, std::max<std::int64_t>(1, count / (std::int64_t{16} * size())), body, context});
    runChunks();
    close();
  } else if (count > 0) {
    body(context, 0, count);
  }
}

void ThreadPool::wake() {
  open({});
  for (int count = joined; count < size() - 1; count = joined)
    awaitChange(joined, count);
  close();
}

void ThreadPool::open(const Loop &next) {
  loop = next;
  nextChunk = 0;
  joined = 0;
  isOpen = true;
  ++generation;
  generation.notify_all();
}

void ThreadPool::close() {
  isOpen = false;
  for (int left = inside; left > 0; left = inside)
    awaitChange(inside, left);
}

void ThreadPool::runChunks() {
  for (std::int64_t begin = nextChunk.fetch_add(loop.grain); begin < loop.count;
       begin = nextChunk.fetch_add(loop.grain))
    loop.body(loop.context, begin, std::min(begin + loop.grain, loop.count));
}

void ThreadPool::workerLoop() {
  for (int seen = 0;;) {
    awaitChange(generation, seen);
    seen = generation;
    if (isStopping)
      return;
    ++inside;
    ++joined;
    joined.notify_one();
    if (isOpen)
      runChunks();
    if (--inside == 0)
      inside.notify_one();
  }
}

} // namespace tiletune::inline runtime_host
