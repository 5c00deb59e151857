#pragma once

#include "tuner/workers/WorkerLink.h"

namespace tiletune::inline tuner_workers {

/// A device's runner. When it dies, a new one is started and brought to the same state. Behind a
/// launcher, any function but `unlock` may throw WorkerLost.
class RunnerLink {
public:
  /// An answer, or why the kernel at `index` has none.
  struct Result {
    std::variant<Message, Failure> answer;
    int index = 0;
    std::string note; ///< Of a fault that a fresh runner did not reproduce.
  };

  explicit RunnerLink(const WorkerSettings &settings)
      : settings(settings), link(settings, "tune-run") {}

  /// The names of the GPUs that it sees. Throws EnvironmentError if there is none.
  std::vector<std::string> listGpus();
  /// Comes before the rest. Throws EnvironmentError if the device does not answer; another may then
  /// be tried.
  void open(OpenDevice request);
  const DeviceInfo &device() const { return info; }

  /// Waits until nothing else uses the device, and calls `waiting` if something does.
  void lock(LockDevice request, std::function<void()> waiting);
  void unlock();

  /// Throws InputError if the payload itself crashes or hangs.
  Prepared prepare(Prepare request);
  /// Sends Measure or Retime.
  Result run(const Message &request);

private:
  Reply call(const Message &request, Seconds limit);
  /// Has the runner open the device and take the lock, if it has not.
  void catchUp();
  std::optional<WorkerEnd> tryToCatchUp();
  void sendProblem();

  WorkerSettings settings;
  WorkerLink link;
  OpenDevice opening;
  DeviceInfo info;
  std::optional<LockDevice> locking;
  std::function<void()> onWait;
  Prepare problem;
  Prepared prepared;
  Progress progress; ///< The last that the runner reported.

  /// What the present process has had.
  struct {
    bool isOpen = false;
    bool hasLock = false;
    bool isPrepared = false;
    bool hasRunKernels = false;
  } runner;
};

} // namespace tiletune::inline tuner_workers
