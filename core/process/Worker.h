#pragma once

#include "core/Protocol.h"
#include "core/process/Process.h"

#include <functional>

namespace tiletune::inline core_process {

using Reply = std::variant<Message, WorkerEnd>;

/// What is known of a command that starts a worker on another machine.
struct Launcher {
  std::string name; ///< Of the worker, for messages.
  /// Called now and then until the worker answers, with what the launcher has last said.
  std::function<void(const std::string &)> waiting;
};

/// A child that speaks the protocol. It is ended when this object goes.
class Worker {
public:
  /// Hears a request's Progress, Warning and Snapshot messages.
  using Listener = std::function<void(const Message &)>;

  /// Waits for the greeting. Throws EnvironmentError if none comes, or it is of another version.
  /// Behind a launcher there is no limit to the wait, and an end before it throws WorkerLost.
  explicit Worker(const std::vector<std::string> &command,
                  const std::optional<Launcher> &launcher = std::nullopt);

  /// After a WorkerEnd the worker is gone. Throws what a Fault stands for, ProtocolError and
  /// Interrupted.
  Reply call(const Message &request, Deadline deadline, const Listener &listener = {});

private:
  bool takeGreeting();
  /// Moves bytes both ways for at most a moment. False if there were none to move.
  bool exchange();
  /// The end of what it has written to stderr, on one line.
  std::string lastWords() const;
  WorkerEnd describeDeath(Progress progress);

  std::string name;
  bool isLaunched;
  Process process;
  std::string outgoing;
  std::string incoming;
  std::string errorTail;
};

/// Workers on this machine, one after the other: a request that ends one has the next started.
class WorkerSeries {
public:
  explicit WorkerSeries(std::vector<std::string> command) : command(std::move(command)) {}

  Reply call(const Message &request, Deadline deadline, const Worker::Listener &listener = {});
  /// Ends the present worker.
  void replace() { worker.reset(); }

private:
  std::vector<std::string> command;
  std::optional<Worker> worker;
};

/// The command that starts the worker `program`, from `folder`, or else from programFolder().
std::vector<std::string> workerCommand(const std::string &program,
                                       const std::filesystem::path &folder = {});

} // namespace tiletune::inline core_process
