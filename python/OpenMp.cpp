#include "python/OpenMp.h"

#include <algorithm>
#include <atomic>
#include <dlfcn.h>
#include <unistd.h>

namespace tiletune::inline python {
namespace {

using Body = void (*)(void *, std::int64_t, std::int64_t);

/// GOMP_parallel, which the runtimes of LLVM and Intel have too.
std::atomic<void (*)(void (*)(void *), void *, unsigned, unsigned)> startTeam = nullptr;
const pid_t owner = getpid();
thread_local int teamSize = 1;

struct Loop {
  std::int64_t count;
  std::int64_t grain;
  Body body;
  void *context;
  alignas(64) std::atomic<std::int64_t> next = 0;
};

void takePart(void *shared) {
  Loop &loop = *static_cast<Loop *>(shared);
  for (std::int64_t begin = loop.next.fetch_add(loop.grain); begin < loop.count;
       begin = loop.next.fetch_add(loop.grain))
    loop.body(loop.context, begin, std::min(begin + loop.grain, loop.count));
}

void parallelFor(std::int64_t count, Body body, void *context) {
  // In the child of a fork, the runtime would wait for threads that are gone.
  if (teamSize == 1 || getpid() != owner) {
    body(context, 0, count);
    return;
  }
  Loop loop{count, std::max<std::int64_t>(1, count / (std::int64_t{16} * teamSize)), body, context};
  startTeam.load()(takePart, &loop, teamSize, 0);
}

} // namespace

bool findOpenMp(const std::string &library) {
  if (void *handle = dlopen(library.c_str(), RTLD_LAZY | RTLD_NOLOAD))
    startTeam = reinterpret_cast<decltype(startTeam)::value_type>(dlsym(handle, "GOMP_parallel"));
  return startTeam != nullptr;
}

ParallelFor onOpenMpThreads(int threads) {
  teamSize = threads;
  return threads > 0 && startTeam != nullptr ? parallelFor : nullptr;
}

} // namespace tiletune::inline python
