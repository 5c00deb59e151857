#include "tuner/loop/BackgroundJobs.h"

#include "core/Interrupt.h"

namespace tiletune::inline tuner_loop {

void BackgroundJobs::start(std::function<Continuation()> work) {
  // The thread joins the list only once it has started.
  Threads added(1);
  added.front() =
      std::jthread([this, self = added.begin(), work = std::move(work),
                    inherited = InterruptScope::current()](const std::stop_token &stop) {
        const InterruptScope outer(inherited);
        const InterruptScope own({stop});
        End end{self};
        try {
          end.continuation = work();
        } catch (...) {
          end.error = std::current_exception();
        }
        const std::scoped_lock lock(mutex);
        ends.push_back(std::move(end));
        ended.notify_one();
      });
  threads.splice(threads.end(), added);
}

BackgroundJobs::End BackgroundJobs::takeEnd() {
  std::unique_lock lock(mutex);
  ended.wait(lock, [&] { return !ends.empty(); });
  End end = std::move(ends.front());
  ends.pop_front();
  lock.unlock();
  threads.erase(end.thread);
  return end;
}

void BackgroundJobs::finishSome() {
  const auto anyEnded = [&] {
    const std::scoped_lock lock(mutex);
    return !ends.empty();
  };
  do {
    const End end = takeEnd();
    if (end.error)
      std::rethrow_exception(end.error);
    end.continuation();
  } while (anyEnded());
}

void BackgroundJobs::interrupt() {
  for (std::jthread &thread : threads)
    thread.request_stop();
}

void BackgroundJobs::abandon() {
  interrupt();
  while (!empty())
    if (const End end = takeEnd(); !end.error)
      end.continuation();
}

} // namespace tiletune::inline tuner_loop
