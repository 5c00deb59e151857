#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <list>
#include <mutex>
#include <thread>

namespace tiletune::inline tuner_loop {

/// Does slow work on other threads, and what follows from it on the owner's.
class BackgroundJobs {
public:
  using Continuation = std::function<void()>;

  /// BackgroundJobs that are still running are interrupted.
  ~BackgroundJobs() { interrupt(); }

  /// `work` runs on a thread of its own, and returns its continuation.
  void start(std::function<Continuation()> work);
  bool empty() const { return threads.empty(); }
  /// Waits until a job has ended, and runs the continuations of all that have. Throws what one
  /// threw.
  void finishSome();
  /// Interrupts the jobs, and runs the continuations of those that end well all the same.
  void abandon();

private:
  using Threads = std::list<std::jthread>;
  struct End {
    Threads::iterator thread;
    Continuation continuation;
    std::exception_ptr error;
  };

  void interrupt();
  End takeEnd();

  std::mutex mutex;
  std::condition_variable ended;
  std::deque<End> ends;
  Threads threads;
};

} // namespace tiletune::inline tuner_loop
