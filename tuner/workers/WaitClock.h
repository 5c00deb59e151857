#pragma once

#include "core/Time.h"

#include <mutex>

namespace tiletune {

/// Adds up the time for which a run stands still through no fault of its own: in a cluster's queue,
/// or behind another run. Waits on several threads at once count once.
class WaitClock {
public:
  /// The clock runs while one of these exists.
  class Wait {
  public:
    explicit Wait(WaitClock &clock) : clock(clock) { clock.change(1); }
    Wait(const Wait &) = delete;
    Wait &operator=(const Wait &) = delete;
    ~Wait() { clock.change(-1); }

  private:
    WaitClock &clock;
  };

  Seconds total() { return change(0); }

private:
  Seconds change(int more) {
    const std::scoped_lock lock(mutex);
    const Seconds now = steadyNow();
    if (waits > 0)
      sum += now - since;
    since = now;
    waits += more;
    return sum;
  }

  std::mutex mutex;
  int waits = 0;
  Seconds since{};
  Seconds sum{};
};

} // namespace tiletune
