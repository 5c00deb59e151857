#include "core/process/WorkerLoop.h"

#include "core/Error.h"
#include "core/Version.h"
#include "core/process/Descriptor.h"

#include <csignal>
#include <fcntl.h>
#include <fstream>
#include <poll.h>
#include <sys/resource.h>
#include <thread>
#include <unistd.h>

namespace tiletune::inline core_process {
namespace {

/// Ends this process and, if it leads a group, any ptxas that it has started.
[[noreturn]] void leave() {
  if (getpgrp() == getpid()) {
    std::signal(SIGTERM, SIG_IGN);
    kill(0, SIGTERM);
  }
  _exit(0);
}

/// A kernel may never return, so a thread of its own watches for the parent's end of the pipe.
void leaveWhenClosed(int fd) {
  std::thread([fd] {
    pollfd watched = {fd, POLLRDHUP, 0};
    while (poll(&watched, 1, -1) <= 0)
      ;
    leave();
  }).detach();
}

/// Crashes are routine here: they leave no core file, and the kernel sacrifices a worker before
/// `tune` when memory runs out.
void becomeExpendable() {
  const rlimit none = {0, 0};
  setrlimit(RLIMIT_CORE, &none);
  std::ofstream("/proc/self/oom_score_adj") << 500;
}

Message answer(const RequestHandler &handler, const Message &request, const Notify &notify) {
  try {
    return handler(request, notify);
  } catch (const InputError &error) {
    return Fault{true, error.what()};
  } catch (const std::exception &error) {
    return Fault{false, error.what()};
  }
}

} // namespace

void serveRequests(const RequestHandler &handler) {
  Descriptor requests(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3));
  const Descriptor answers(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3));
  dup2(Descriptor(open("/dev/null", O_RDONLY)).get(), STDIN_FILENO);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  std::signal(SIGPIPE, SIG_IGN);
  becomeExpendable();

  const Notify send = [&](const Message &message) {
    if (!answers.writeAll(encodeFrame(message)))
      leave();
  };
  answers.writeAll(std::string(greetingPrefix) + std::string(protocolVersion()) + "\n");
  leaveWhenClosed(requests.get());
  std::string buffer;
  while (requests.readInto(buffer))
    while (const std::optional<Message> request = takeFrame(buffer))
      send(answer(handler, *request, send));
  leave();
}

} // namespace tiletune::inline core_process
