#include "core/process/Relay.h"

#include "core/process/Worker.h"
#include "core/process/WorkerLoop.h"

#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>

namespace tiletune::inline core_process {
namespace {

/// Calls `action` at intervals, until the thread is destroyed.
std::jthread every(Seconds interval, std::function<void()> action) {
  return std::jthread([interval, action = std::move(action)](const std::stop_token &stop) {
    std::mutex mutex;
    std::condition_variable_any alarm;
    for (std::unique_lock lock(mutex);
         !alarm.wait_for(lock, stop, interval, [&] { return stop.stop_requested(); });)
      action();
  });
}

class RelayServer {
public:
  Message handle(const Message &request, const Notify &notify) {
    lease = {};
    const bool expired = std::exchange(hasExpired, false);
    if (std::holds_alternative<EndWorker>(request)) {
      workers.replace();
      return Done{};
    }
    if (expired)
      return WorkerEnd{WorkerEnd::Cause::Killed, {"start"}, "was ended for holding its lock idle"};
    const auto &relayed = std::get<Relay>(request);
    Message answer = pass(relayed, notify);
    if (relayed.lease > Seconds())
      lease = every(relayed.lease, [this] {
        workers.replace();
        hasExpired = true;
      });
    return answer;
  }

private:
  Message pass(Relay request, const Notify &notify) {
    std::mutex sending;
    const auto send = [&](const Message &message) {
      const std::scoped_lock lock(sending);
      notify(message);
    };
    const std::jthread pulse = every(heartbeatInterval, [&] { send(Heartbeat{}); });
    Reply reply = workers.call(takeFrame(request.frame).value_or(Done{}), request.deadline, send);
    return std::visit([](auto &answer) -> Message { return std::move(answer); }, reply);
  }

  WorkerSeries workers{{programPath(), "--worker"}};
  bool hasExpired = false;
  std::jthread lease; ///< Runs only between requests.
};

} // namespace

void serveAsRelay() {
  RelayServer server;
  serveRequests(std::bind_front(&RelayServer::handle, &server));
}

} // namespace tiletune::inline core_process
