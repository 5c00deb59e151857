#pragma once

#include <functional>
#include <stdexcept>
#include <string>

namespace tiletune::inline core {

/// The exit statuses of every program.
enum ExitCode : int { // NOLINT(performance-enum-size): `main` returns it.
  Success = 0,
  AnswerIsNo = 1,
  BadInput = 2,
  BrokenEnvironment = 3,
  WasInterrupted = 130,
};

/// The user's files or options are at fault: exit status 2.
class InputError : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// The machine is at fault: exit status 3. Never stored against a configuration.
class EnvironmentError : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// What came from a worker is not a message.
class ProtocolError : public EnvironmentError {
public:
  using EnvironmentError::EnvironmentError;
};

/// A worker behind a launcher is out of reach. Whoever catches it starts another.
class WorkerLost : public std::runtime_error {
public:
  explicit WorkerLost(const std::string &how, bool wasWorking = false)
      : std::runtime_error(how), wasWorking(wasWorking) {}

  bool wasWorking; ///< Whether it had begun to compile or run a candidate.
};

/// Worker after worker was lost over one request.
class RequestLost : public EnvironmentError {
public:
  using EnvironmentError::EnvironmentError;
};

/// Throws an EnvironmentError that appends errno's description to `what`.
[[noreturn]] void throwSystemError(const std::string &what);

/// errno's description.
std::string systemErrorText();

/// Runs a program's body. Prints what it throws, and returns the exit status that goes with that.
int reportingErrors(const char *program, const std::function<int()> &body);

} // namespace tiletune::inline core
