#pragma once

#include "core/process/Worker.h"
#include "tuner/workers/WaitClock.h"
#include "tuner/workers/WorkerCommand.h"

#include <memory>

namespace tiletune::inline tuner_workers {

/// What the workers of one kind have in common. The functions are called on any thread.
struct WorkerSettings {
  WorkerCommand command;
  Seconds timeout{30}; ///< For one candidate.
  std::function<void(const std::string &)> say = [](const std::string &) {};
  std::function<void(const std::string &)> warn = [](const std::string &) {};
  std::shared_ptr<WaitClock> waits = std::make_shared<WaitClock>();
};

/// One place where workers run, on this machine or behind a launcher. After a WorkerEnd, the next
/// request goes to a fresh worker in the same place.
class WorkerLink {
public:
  /// Waits for as long as the launcher takes. Throws WorkerLost if that ends first.
  WorkerLink(const WorkerSettings &settings, const std::string &program);

  /// As Worker::call. Throws WorkerLost once the place is gone.
  Reply call(const Message &request, Deadline deadline, const Worker::Listener &listener = {});
  /// Sends LockDevice or UnlockDevice, for which there is no deadline.
  std::optional<WorkerEnd> changeLock(const Message &request,
                                      const Worker::Listener &listener = {});
  void endWorker();

private:
  Reply callRelay(Worker &through, const Message &request, const Worker::Listener &listener);

  WorkerSeries local;
  std::optional<Worker> relay;
  std::string launcherName;
  Seconds longestSilence;
  bool holdsLock = false;
  bool hasAnswered = false;
  std::string loss;
};

} // namespace tiletune::inline tuner_workers
