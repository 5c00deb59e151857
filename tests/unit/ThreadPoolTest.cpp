#include "runtime/host/ThreadPool.h"

#include <gtest/gtest.h>

#include <algorithm>

namespace tiletune {
namespace {

// With many more threads than cores, most threads join a loop late or not at all.
TEST(ThreadPool, RunsEachIterationOnceWhicheverThreadsJoin) {
  ThreadPool pool(16);
  for (std::int64_t count = 0; count < 600; ++count) {
    std::vector<int> visits(count);
    if (count % 100 == 0)
      pool.wake();
    pool.forEach(count, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t i = begin; i < end; ++i)
        ++visits[i];
    });
    ASSERT_EQ(std::ranges::count(visits, 1), count);
  }
}

} // namespace
} // namespace tiletune
