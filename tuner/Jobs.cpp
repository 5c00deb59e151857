#include "tuner/Jobs.h"

#include "core/Interrupt.h"

namespace tiletune {

void Jobs::start(std::function<Sequel()> work) {
  // The thread joins the list only once it has started.
  Threads added(1);
  added.front() = std::jthread(
      [this, self = added.begin(), work = std::move(work)](const std::stop_token &stop) {
        interruptThreadOn(stop);
        End end{self};
        try {
          end.sequel = work();
        } catch (...) {
          end.error = std::current_exception();
        }
        const std::scoped_lock lock(mutex);
        ends.push_back(std::move(end));
        ended.notify_one();
      });
  threads.splice(threads.end(), added);
}

Jobs::End Jobs::takeEnd() {
  std::unique_lock lock(mutex);
  ended.wait(lock, [&] { return !ends.empty(); });
  End end = std::move(ends.front());
  ends.pop_front();
  lock.unlock();
  threads.erase(end.thread);
  return end;
}

void Jobs::finishSome() {
  const auto anyEnded = [&] {
    const std::scoped_lock lock(mutex);
    return !ends.empty();
  };
  do {
    const End end = takeEnd();
    if (end.error)
      std::rethrow_exception(end.error);
    end.sequel();
  } while (anyEnded());
}

void Jobs::interrupt() {
  for (std::jthread &thread : threads)
    thread.request_stop();
}

void Jobs::abandon() {
  interrupt();
  while (!empty())
    if (const End end = takeEnd(); !end.error)
      end.sequel();
}

} // namespace tiletune
