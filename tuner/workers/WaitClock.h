#pragma once

#include "core/Time.h"

#include <mutex>

namespace tiletune::inline tuner_workers {

/// Adds up the time for which a run stands still through no fault of its own: something waits, in a
/// cluster's queue or for a lock, and none of its workers is at work.
class WaitClock {
  template <int Waits, int Works>
  class Span {
  public:
    explicit Span(WaitClock &clock) : clock(clock) { clock.change(Waits, Works); }
    Span(const Span &) = delete;
    Span &operator=(const Span &) = delete;
    ~Span() { clock.change(-Waits, -Works); }

  private:
    WaitClock &clock;
  };

public:
  // Each lasts for as long as the object does.
  using Wait = Span<1, 0>;
  using Work = Span<0, 1>;

  Seconds total() { return change(0, 0); }

private:
  Seconds change(int moreWaits, int moreWorks) {
    const std::scoped_lock lock(mutex);
    const Seconds now = steadyNow();
    if (waits > 0 && works == 0)
      sum += now - since;
    since = now;
    waits += moreWaits;
    works += moreWorks;
    return sum;
  }

  std::mutex mutex;
  int waits = 0;
  int works = 0;
  Seconds since{};
  Seconds sum{};
};

} // namespace tiletune::inline tuner_workers
