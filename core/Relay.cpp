#include "core/Relay.h"

#include "core/Worker.h"
#include "core/WorkerLoop.h"

#include <condition_variable>
#include <mutex>
#include <thread>

namespace tiletune {
namespace {

Message relay(WorkerSeries &workers, Relay request, const Notify &notify) {
  std::mutex sending;
  const std::jthread pulse([&](const std::stop_token &stop) {
    std::condition_variable_any alarm;
    for (std::unique_lock lock(sending);
         !alarm.wait_for(lock, stop, heartbeatInterval, [&] { return stop.stop_requested(); });)
      notify(Heartbeat{});
  });
  if (request.replace)
    workers.replace();
  Reply reply = workers.call(takeFrame(request.frame).value_or(Done{}), request.deadline,
                             [&](const Message &message) {
                               const std::scoped_lock lock(sending);
                               notify(message);
                             });
  return std::visit([](auto &answer) -> Message { return std::move(answer); }, reply);
}

} // namespace

void serveAsRelay() {
  WorkerSeries workers({programPath(), "--worker"});
  serveRequests([&](const Message &request, const Notify &notify) {
    return relay(workers, std::get<Relay>(request), notify);
  });
}

} // namespace tiletune
