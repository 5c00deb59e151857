#include "tuner/workers/WaitClock.h"

#include <gtest/gtest.h>

#include <thread>

namespace tiletune {
namespace {

using namespace std::chrono_literals;

bool isRunning(WaitClock &clock) {
  const Seconds before = clock.total();
  std::this_thread::sleep_for(1ms);
  return clock.total() > before;
}

TEST(WaitClock, RunsWhileSomethingWaitsAndNothingWorks) {
  WaitClock clock;
  EXPECT_FALSE(isRunning(clock));
  {
    const WaitClock::Wait wait(clock);
    EXPECT_TRUE(isRunning(clock));
    const WaitClock::Work work(clock);
    EXPECT_FALSE(isRunning(clock));
  }
  EXPECT_FALSE(isRunning(clock));
}

} // namespace
} // namespace tiletune
