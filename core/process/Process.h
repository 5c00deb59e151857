#pragma once

#include "core/Time.h"
#include "core/process/Descriptor.h"

#include <filesystem>
#include <optional>
#include <string>
#include <sys/types.h>
#include <vector>

namespace tiletune::inline core_process {

struct ExitStatus {
  int code = 0;
  int signal = 0; ///< The signal that ended the process, or 0.

  bool succeeded() const { return code == 0 && signal == 0; }
  /// Whether somebody else ended the process, as opposed to a fault of its own.
  bool killedFromOutside() const;
  /// "exit status 1" or "SIGSEGV".
  std::string describe() const;
};

/// A child process with pipes to its standard streams. It is killed when this object goes.
class Process {
public:
  enum class Group : std::uint8_t {
    Own,       ///< Out of reach of the terminal's Ctrl-C; its descendants are killed with it.
    Inherited, ///< Shares the fate of this process's group.
    /// As Own, but it has no terminal to ask for a password on, and is asked to end before it is
    /// killed, so that it can give back what it holds elsewhere.
    Detached,
  };

  /// Looks `command[0]` up in PATH unless it holds a slash. No shell is involved.
  /// Throws EnvironmentError if it cannot be started.
  explicit Process(const std::vector<std::string> &command, Group group = Group::Own);
  Process(const Process &) = delete;
  Process &operator=(const Process &) = delete;
  ~Process() { kill(); }

  pid_t id() const { return pid; }
  /// Waits at most `limit` for the process to end.
  std::optional<ExitStatus> wait(Seconds limit);
  /// Ends the process, if it has not ended, and says how it went.
  ExitStatus kill();

  Descriptor input;
  Descriptor output;
  Descriptor errors;

private:
  pid_t pid = -1;
  Group group;
  std::optional<ExitStatus> status;
};

struct ProcessResult {
  ExitStatus status;
  std::string output;
  std::string errors;
};

/// Closes the input of `process` and collects its output. Kills it after `limit`.
ProcessResult finish(Process &process, Seconds limit);
/// Runs a command in this process's group.
ProcessResult runCommand(const std::vector<std::string> &command, Seconds limit);

std::filesystem::path programPath();
/// The folder of tiletune's programs: that of the running one, or in libtiletune.so, the `bin`
/// beside the library's folder. Shipped files are found relative to it.
std::filesystem::path programFolder();
/// The value of an environment variable; nothing if it is unset or empty.
std::optional<std::string> environmentVariable(const char *name);

} // namespace tiletune::inline core_process
