#include "tuner/workers/RunnerLink.h"

#include "core/Error.h"

#include <utility>

namespace tiletune::inline tuner_workers {

namespace {

using namespace std::chrono_literals;

[[noreturn]] void explainFailedReference(const WorkerEnd &end) {
  using Cause = WorkerEnd::Cause;
  if (end.progress.stage != "reference" || end.cause == Cause::Killed ||
      end.cause == Cause::Dismissed)
    throw EnvironmentError("tune-run " + end.description + ", before any kernel had run");
  if (end.cause == Cause::Deadline)
    throw InputError("the payload, run without its schedule as the reference, did not finish "
                     "within 20 times the timeout; raise --timeout or tune a smaller problem");
  throw InputError(
      "the payload, run without its schedule as the reference, " + end.description +
      R"(; if it indexes or divides by its data, give that a "range" under "arguments")");
}

} // namespace

Reply RunnerLink::call(const Message &request, Seconds limit) {
  progress = {"start"};
  Reply reply = link.call(request, {limit, /*perStep=*/true}, [&](const Message &message) {
    if (const auto *warning = std::get_if<Warning>(&message))
      settings.warn(warning->text);
    else
      progress = std::get<Progress>(message);
  });
  if (const auto *lost = std::get_if<DeviceLost>(std::get_if<Message>(&reply))) {
    reply = WorkerEnd{WorkerEnd::Cause::Crash, progress, "failed while " + lost->reason};
    link.endWorker();
  }
  if (std::holds_alternative<WorkerEnd>(reply))
    runner = {};
  return reply;
}

std::optional<WorkerEnd> RunnerLink::tryToCatchUp() {
  if (!runner.isOpen) {
    const Reply reply = call(opening, 120s);
    if (const auto *end = std::get_if<WorkerEnd>(&reply))
      return *end;
    info = std::get<DeviceInfo>(std::get<Message>(reply));
    runner.isOpen = true;
  }
  if (locking && !runner.hasLock) {
    const WaitClock::Wait wait(*settings.waits);
    if (auto end = link.changeLock(*locking, [&](const Message &) { onWait(); })) {
      runner = {};
      return end;
    }
    runner.hasLock = true;
  }
  return std::nullopt;
}

void RunnerLink::catchUp() {
  for (int attempt = 1; const std::optional<WorkerEnd> end = tryToCatchUp(); ++attempt)
    if (end->isOwnFault(attempt > 1, attempt))
      throw EnvironmentError("tune-run " + end->description + ", before any kernel had run");
}

std::vector<std::string> RunnerLink::listGpus() {
  Reply reply;
  try {
    reply = call(ListGpus{}, 120s);
  } catch (const EnvironmentError &error) {
    throw EnvironmentError(std::string("--devices needs a GPU: ") + error.what());
  }
  if (const auto *end = std::get_if<WorkerEnd>(&reply))
    throw EnvironmentError("tune-run " + end->description + ", while it looked for GPUs");
  return std::get<GpuList>(std::get<Message>(reply)).names;
}

void RunnerLink::open(OpenDevice request) {
  opening = std::move(request);
  link.endWorker();
  runner = {};
  catchUp();
}

void RunnerLink::lock(LockDevice request, std::function<void()> waiting) {
  locking = request;
  onWait = std::move(waiting);
  catchUp();
}

void RunnerLink::unlock() {
  locking.reset();
  try {
    if (std::exchange(runner.hasLock, false) && link.changeLock(UnlockDevice{}))
      runner = {};
  } catch (const WorkerLost &) {
    // The lock has gone with it, and the next request finds out.
    runner = {};
  }
}

Prepared RunnerLink::prepare(Prepare request) {
  problem = std::move(request);
  runner.isPrepared = false;
  sendProblem();
  return prepared;
}

void RunnerLink::sendProblem() {
  for (int attempt = 1; !runner.isPrepared; ++attempt) {
    catchUp();
    // Without its schedule a payload may be hundreds of times slower.
    const WaitClock::Work work(*settings.waits);
    const Reply reply = call(problem, 20 * std::max<Seconds>(settings.timeout, 0.5s));
    if (const auto *end = std::get_if<WorkerEnd>(&reply)) {
      if (end->isOwnFault(attempt > 1, attempt))
        explainFailedReference(*end);
      continue;
    }
    if (const auto *failure = std::get_if<Failure>(&std::get<Message>(reply)))
      throw InputError("the payload cannot run on the CPU without its schedule: " +
                       failure->reason);
    prepared = std::get<Prepared>(std::get<Message>(reply));
    runner.isPrepared = true;
  }
}

RunnerLink::Result RunnerLink::run(const Message &request) {
  std::string note;
  int crashed = 0;
  for (int attempt = 1;; ++attempt) {
    sendProblem();
    const bool fresh = !std::exchange(runner.hasRunKernels, true);
    const WaitClock::Work work(*settings.waits);
    Reply reply = call(request, settings.timeout);
    if (auto *message = std::get_if<Message>(&reply)) {
      if (const auto *failure = std::get_if<Failure>(message))
        return {*failure, progress.index, note};
      return {std::move(*message), crashed, note};
    }
    const auto &end = std::get<WorkerEnd>(reply);
    Failure failure = end.toFailure();
    failure.reason = "the kernel " + failure.reason;
    if (end.isOwnFault(fresh, attempt))
      return {failure, end.progress.index};
    if (end.cause == WorkerEnd::Cause::Crash) {
      note = "not reproduced in a fresh runner: " + failure.reason;
      crashed = end.progress.index;
    }
  }
}

} // namespace tiletune::inline tuner_workers
