#include "core/process/Process.h"

#include "core/Error.h"
#include "core/Interrupt.h"

#include <array>
#include <csignal>
#include <cstring>
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace tiletune::inline core_process {
namespace {

using namespace std::chrono_literals;

struct Pipe {
  Descriptor reader;
  Descriptor writer;

  Pipe() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0)
      throwSystemError("cannot make a pipe");
    reader = Descriptor(ends[0]);
    writer = Descriptor(ends[1]);
  }
};

/// The shared library that this code is in; empty if it is part of the program itself.
std::filesystem::path findLibrary() noexcept {
  Dl_info symbol = {};
  link_map *object = nullptr;
  dladdr1(reinterpret_cast<void *>(findLibrary), &symbol, reinterpret_cast<void **>(&object),
          RTLD_DL_LINKMAP);
  std::error_code ignored;
  return std::filesystem::canonical(object->l_name, ignored);
}

/// Found when it is loaded, since the loader's name for it may be relative to the working folder.
const std::filesystem::path libraryPath = findLibrary();

} // namespace

bool ExitStatus::killedFromOutside() const {
  return signal == SIGKILL || signal == SIGTERM || signal == SIGINT || signal == SIGHUP;
}

std::string ExitStatus::describe() const {
  if (signal == 0)
    return "exit status " + std::to_string(code);
  // sigabbrev_np would need glibc 2.32.
  static constexpr std::array names = {
      "HUP",  "INT",  "QUIT", "ILL",    "TRAP",   "ABRT",  "BUS",  "FPE",  "KILL", "USR1", "SEGV",
      "USR2", "PIPE", "ALRM", "TERM",   "STKFLT", "CHLD",  "CONT", "STOP", "TSTP", "TTIN", "TTOU",
      "URG",  "XCPU", "XFSZ", "VTALRM", "PROF",   "WINCH", "POLL", "PWR",  "SYS"};
  return signal <= std::ssize(names) ? std::string("SIG") + names[signal - 1]
                                     : "signal " + std::to_string(signal);
}

Process::Process(const std::vector<std::string> &command, Group group) : group(group) {
  Pipe in;
  Pipe out;
  Pipe err;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, in.reader.get(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, out.writer.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, err.writer.get(), STDERR_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  if (group != Group::Inherited)
    posix_spawnattr_setflags(&attributes,
                             group == Group::Own ? POSIX_SPAWN_SETPGROUP : POSIX_SPAWN_SETSID);

  std::vector<char *> words;
  words.reserve(command.size() + 1);
  for (const std::string &word : command)
    words.push_back(const_cast<char *>(word.c_str()));
  words.push_back(nullptr);
  const int error =
      posix_spawnp(&pid, command.at(0).c_str(), &actions, &attributes, words.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    errno = error;
    throwSystemError("cannot start " + command[0]);
  }
  input = std::move(in.writer);
  output = std::move(out.reader);
  errors = std::move(err.reader);
}

std::optional<ExitStatus> Process::wait(Seconds limit) {
  const Seconds deadline = steadyNow() + limit;
  while (!status) {
    // The child stays a zombie for now, so that its group's number cannot be reused before the
    // kill.
    siginfo_t info = {};
    const int result = waitid(P_PID, static_cast<id_t>(pid), &info, WEXITED | WNOHANG | WNOWAIT);
    if (result != 0 || info.si_pid != 0) {
      if (result == 0 && group != Group::Inherited)
        ::kill(-pid, SIGKILL);
      waitpid(pid, nullptr, 0);
      status = info.si_code == CLD_EXITED ? ExitStatus{info.si_status, 0}
                                          : ExitStatus{0, info.si_status};
    } else if (steadyNow() >= deadline) {
      break;
    } else {
      std::this_thread::sleep_for(200us);
    }
  }
  return status;
}

ExitStatus Process::kill() {
  if (!status && group == Group::Detached) {
    input.close();
    if (!wait(0.3s)) {
      ::kill(-pid, SIGTERM);
      wait(3s);
    }
  }
  if (status)
    return *status;
  ::kill(group == Group::Inherited ? pid : -pid, SIGKILL);
  // A GPU driver can take seconds to let a process go; after Ctrl-C nobody waits for that.
  const ExitStatus result =
      wait(interruptRequested() ? 0.1s : 30.0s).value_or(ExitStatus{0, SIGKILL});
  status = result;
  return result;
}

ProcessResult finish(Process &process, Seconds limit) {
  process.input.close();
  ProcessResult result;
  const Seconds deadline = steadyNow() + limit;
  while ((process.output.isOpen() || process.errors.isOpen()) && steadyNow() < deadline) {
    throwIfInterrupted();
    std::array<pollfd, 2> streams = {
        {{process.output.get(), POLLIN, 0}, {process.errors.get(), POLLIN, 0}}};
    poll(streams.data(), streams.size(), 100);
    if (streams[0].revents != 0)
      process.output.readInto(result.output);
    if (streams[1].revents != 0)
      process.errors.readInto(result.errors);
  }
  process.wait(deadline - steadyNow());
  result.status = process.kill();
  return result;
}

ProcessResult runCommand(const std::vector<std::string> &command, Seconds limit) {
  Process process(command, Process::Group::Inherited);
  return finish(process, limit);
}

std::filesystem::path programPath() { return std::filesystem::read_symlink("/proc/self/exe"); }

std::filesystem::path programFolder() {
  return libraryPath.empty() ? programPath().parent_path()
                             : libraryPath.parent_path().parent_path() / "bin";
}

std::optional<std::string> environmentVariable(const char *name) {
  const char *value = std::getenv(name);
  return value && *value != '\0' ? std::optional<std::string>(value) : std::nullopt;
}

} // namespace tiletune::inline core_process
