#pragma once

#include "tuner/workers/Worker.h"

#include <memory>

namespace tiletune {

/// A device's runner. When it dies, a new one is started and brought to the same state.
class RunnerLink {
public:
  /// An answer, or why the kernel at `index` has none.
  struct Result {
    std::variant<Message, Failure> answer;
    int index = 0;
    std::string note; ///< Of a fault that a fresh runner did not reproduce.
  };

  /// Opens the device. Throws EnvironmentError if it does not answer.
  RunnerLink(std::vector<std::string> command, OpenDevice opening, Seconds timeout,
             std::function<void(const std::string &)> warn);

  const DeviceInfo &device() const { return info; }

  /// Waits until no other `tune` uses the device.
  void lock();
  void unlock();
  /// The time spent waiting for the lock so far.
  Seconds waited() const { return waitedForLock; }

  /// Throws InputError if the payload itself crashes or hangs.
  Prepared prepare(Prepare request);
  /// Sends Measure or Retime.
  Result run(const Message &request);

private:
  Reply call(const Message &request, Seconds limit);
  /// Starts a runner if there is none, and sends it whatever it has not had.
  void catchUp();
  std::optional<WorkerEnd> tryToCatchUp();

  std::vector<std::string> command;
  OpenDevice opening;
  Seconds timeout;
  std::function<void(const std::string &)> warn;
  DeviceInfo info;
  bool wantsLock = false;
  std::optional<Prepare> problem;
  Prepared prepared;
  Seconds waitedForLock{};
  Progress progress; ///< The last that the runner reported.

  struct Instance {
    explicit Instance(const std::vector<std::string> &command) : worker(command) {}

    Worker worker;
    bool isOpen = false;
    bool hasLock = false;
    bool isPrepared = false;
    bool hasRunKernels = false;
  };
  std::unique_ptr<Instance> instance;
};

} // namespace tiletune
