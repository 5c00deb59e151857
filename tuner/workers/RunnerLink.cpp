#include "tuner/workers/RunnerLink.h"

#include "core/Error.h"

#include <limits>
#include <utility>

namespace tiletune {

using namespace std::chrono_literals;

RunnerLink::RunnerLink(std::vector<std::string> command, OpenDevice opening, Seconds timeout,
                       std::function<void(const std::string &)> warn)
    : command(std::move(command)), opening(std::move(opening)), timeout(timeout),
      warn(std::move(warn)) {
  catchUp();
}

Reply RunnerLink::call(const Message &request, Seconds limit) {
  progress = {"start"};
  Reply reply =
      instance->worker.call(request, {limit, /*perStep=*/true}, [&](const Message &message) {
        if (const auto *warning = std::get_if<Warning>(&message))
          warn(warning->text);
        else if (progress = std::get<Progress>(message); progress.stage == "waiting")
          warn("another tune is using " + info.name + "; the two take turns");
      });
  if (const auto *lost = std::get_if<DeviceLost>(std::get_if<Message>(&reply)))
    reply = WorkerEnd{WorkerEnd::Cause::Crash, progress, "failed while " + lost->reason};
  if (std::holds_alternative<WorkerEnd>(reply))
    instance.reset();
  return reply;
}

std::optional<WorkerEnd> RunnerLink::tryToCatchUp() {
  if (!instance)
    instance = std::make_unique<Instance>(command);
  if (!instance->isOpen) {
    const Reply reply = call(opening, 120s);
    if (const auto *end = std::get_if<WorkerEnd>(&reply))
      return *end;
    info = std::get<DeviceInfo>(std::get<Message>(reply));
    instance->isOpen = true;
  }
  if (instance->hasLock != wantsLock) {
    const Seconds start = steadyNow();
    const Reply reply = call(wantsLock ? Message(LockDevice{}) : UnlockDevice{},
                             Seconds(std::numeric_limits<double>::infinity()));
    waitedForLock += steadyNow() - start;
    if (const auto *end = std::get_if<WorkerEnd>(&reply))
      return *end;
    instance->hasLock = wantsLock;
  }
  if (problem && wantsLock && !instance->isPrepared) {
    // Without its schedule a payload may be hundreds of times slower.
    const Reply reply = call(*problem, 20 * std::max<Seconds>(timeout, 0.5s));
    if (const auto *end = std::get_if<WorkerEnd>(&reply))
      return *end;
    if (const auto *failure = std::get_if<Failure>(&std::get<Message>(reply)))
      throw InputError("the payload cannot run on the CPU without its schedule: " +
                       failure->reason);
    prepared = std::get<Prepared>(std::get<Message>(reply));
    instance->isPrepared = true;
  }
  return std::nullopt;
}

void RunnerLink::catchUp() {
  for (int attempt = 1; const std::optional<WorkerEnd> end = tryToCatchUp(); ++attempt) {
    if (!end->isOwnFault(attempt > 1, attempt))
      continue;
    if (end->progress.stage != "reference" || end->cause == WorkerEnd::Cause::KilledFromOutside)
      throw EnvironmentError("tune-run " + end->description + ", before any kernel had run");
    if (end->cause == WorkerEnd::Cause::Deadline)
      throw InputError("the payload, run without its schedule as the reference, did not finish "
                       "within 20 times the timeout; raise --timeout or tune a smaller problem");
    throw InputError(
        "the payload, run without its schedule as the reference, " + end->description +
        R"(; if it indexes or divides by its data, give that a "range" under "arguments")");
  }
}

void RunnerLink::lock() {
  wantsLock = true;
  catchUp();
}

void RunnerLink::unlock() {
  wantsLock = false;
  if (instance)
    catchUp();
}

Prepared RunnerLink::prepare(Prepare request) {
  problem = std::move(request);
  if (instance)
    instance->isPrepared = false;
  catchUp();
  return prepared;
}

RunnerLink::Result RunnerLink::run(const Message &request) {
  std::string note;
  for (int attempt = 1;; ++attempt) {
    catchUp();
    const bool fresh = !std::exchange(instance->hasRunKernels, true);
    Reply reply = call(request, timeout);
    if (auto *message = std::get_if<Message>(&reply)) {
      if (const auto *failure = std::get_if<Failure>(message))
        return {*failure, progress.index, note};
      return {std::move(*message), 0, note};
    }
    const auto &end = std::get<WorkerEnd>(reply);
    Failure failure = end.toFailure();
    failure.reason = "the kernel " + failure.reason;
    if (end.isOwnFault(fresh, attempt))
      return {failure, end.progress.index};
    if (end.cause == WorkerEnd::Cause::Crash)
      note = "not reproduced in a fresh runner: " + failure.reason;
  }
}

} // namespace tiletune
