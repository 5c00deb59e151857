#pragma once

#include "core/Process.h"
#include "core/Protocol.h"

namespace tiletune {

/// How a worker came to give no answer.
struct WorkerEnd {
  enum class Cause : std::uint8_t { Deadline, Crash, KilledFromOutside };
  Cause cause = Cause::Crash;
  Progress progress; ///< The last that it reported.
  std::string description;

  /// Whether the request is to blame, or should go to a fresh worker. A worker that has served
  /// others may have been damaged by them; one that is killed every time has run out of memory.
  bool isOwnFault(bool workerWasFresh, int attempt) const {
    return cause == Cause::Deadline || (cause == Cause::Crash ? workerWasFresh : attempt >= 3);
  }

  Failure toFailure() const {
    return {cause == Cause::Deadline ? Status::TimedOut : Status::Crashed, progress.stage,
            description};
  }
};

using Reply = std::variant<Message, WorkerEnd>;

struct Deadline {
  Seconds limit{};
  bool perStep = false; ///< Whether each Progress starts the clock again.
};

/// A child that speaks the protocol. It is killed when this object goes.
class Worker {
public:
  /// Hears a request's Progress, Warning and Snapshot messages.
  using Listener = std::function<void(const Message &)>;

  /// Waits for the greeting. Throws EnvironmentError if none comes, or it is of another version.
  explicit Worker(const std::vector<std::string> &command);

  /// After a WorkerEnd the worker is gone. Throws what a Fault stands for, and Interrupted.
  Reply call(const Message &request, Deadline deadline, const Listener &listener = {});

private:
  bool takeGreeting();
  /// Moves bytes both ways for at most a moment. False if there were none to move.
  bool exchange();
  WorkerEnd describeDeath(Progress progress);

  std::string name;
  Process process;
  std::string outgoing;
  std::string incoming;
  std::string errorTail;
};

/// The command that starts the worker `program`, which lies beside the running one.
std::vector<std::string> workerCommand(const std::string &program);

} // namespace tiletune
