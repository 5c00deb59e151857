#include "core/process/Worker.h"

#include "core/Error.h"
#include "core/Interrupt.h"
#include "core/Text.h"
#include "core/Version.h"

#include <fmt/format.h>

#include <array>
#include <csignal>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

namespace tiletune::inline core_process {
namespace {

using namespace std::chrono_literals;

/// Writes what fits. A dead reader gives an error, not the SIGPIPE that would end this process.
ssize_t writeSome(const Descriptor &pipe, const std::string &bytes) {
  sigset_t brokenPipe;
  sigset_t before;
  sigemptyset(&brokenPipe);
  sigaddset(&brokenPipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &brokenPipe, &before);
  const ssize_t count = write(pipe.get(), bytes.data(), bytes.size());
  const bool wouldBlock = count < 0 && (errno == EAGAIN || errno == EINTR);
  const timespec now = {};
  sigtimedwait(&brokenPipe, nullptr, &now);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return wouldBlock ? 0 : count;
}

void throwIfFault(const Message &message) {
  if (const auto *fault = std::get_if<Fault>(&message))
    fault->isInput ? throw InputError(fault->message) : throw EnvironmentError(fault->message);
}

} // namespace

Worker::Worker(const std::vector<std::string> &command, const std::optional<Launcher> &launcher)
    : name(launcher ? launcher->name : command.at(0)), isLaunched(launcher.has_value()),
      process(command, launcher ? Process::Group::Detached : Process::Group::Own) {
  fcntl(process.input.get(), F_SETFL, O_NONBLOCK);
  Seconds alarm = steadyNow() + (launcher ? 5s : 120s);
  while (!takeGreeting()) {
    if (!process.output.isOpen()) {
      const std::string failure = name + " did not start: it " + describeDeath({}).description;
      launcher ? throw WorkerLost(failure) : throw EnvironmentError(failure);
    }
    if (exchange() || steadyNow() < alarm)
      continue;
    if (!launcher)
      throw EnvironmentError(name + " did not start within two minutes");
    launcher->waiting(lastWords());
    alarm = steadyNow() + 60s;
  }
}

/// Lines before the greeting, such as a login banner, are dropped.
bool Worker::takeGreeting() {
  for (std::size_t end = 0; (end = incoming.find('\n')) != std::string::npos;) {
    const std::string line = incoming.substr(0, end);
    incoming.erase(0, end + 1);
    const std::size_t start = line.find(greetingPrefix);
    if (start == std::string::npos)
      continue;
    const std::string version = line.substr(start + greetingPrefix.size());
    if (version.ends_with('\r'))
      throw EnvironmentError(name + " is behind a terminal, which changes the bytes that pass; "
                                    "start it without one, as `ssh -T` does");
    if (version != protocolVersion())
      throw EnvironmentError(
          fmt::format("{} is version {}, but tune is {}; build or install them together", name,
                      printable(abbreviate(version, 40)), protocolVersion()));
    return true;
  }
  return false;
}

bool Worker::exchange() {
  constexpr std::size_t keptErrorBytes = 2000;
  throwIfInterrupted();
  std::array<pollfd, 3> streams = {{{outgoing.empty() ? -1 : process.input.get(), POLLOUT, 0},
                                    {process.output.get(), POLLIN, 0},
                                    {process.errors.get(), POLLIN, 0}}};
  // A launcher may leave a process behind that keeps the pipe open.
  const bool hasEnded = isLaunched && process.wait(0s);
  if (poll(streams.data(), streams.size(), 100) >= 0 && hasEnded && streams[1].revents == 0)
    process.output.close();
  if (streams[0].revents != 0) {
    const ssize_t count = writeSome(process.input, outgoing);
    outgoing.erase(0, count < 0 ? outgoing.size() : static_cast<std::size_t>(count));
  }
  if (streams[1].revents != 0)
    process.output.readInto(incoming);
  if (streams[2].revents != 0) {
    process.errors.readInto(errorTail);
    errorTail.erase(0, errorTail.size() - std::min(errorTail.size(), keptErrorBytes));
  }
  return streams[0].revents != 0 || streams[1].revents != 0;
}

Reply Worker::call(const Message &request, Deadline deadline, const Listener &listener) {
  outgoing = encodeFrame(request);
  errorTail.clear();
  Progress progress{"start"};
  Seconds end = steadyNow() + deadline.limit;
  while (process.output.isOpen()) {
    const Seconds before = steadyNow();
    const bool moved = exchange();
    // Time for which this process was suspended does not count: the worker may have been, too.
    if (const Seconds gap = steadyNow() - before; gap > 1s)
      end += gap;
    if (!moved && steadyNow() > end) {
      process.kill();
      return WorkerEnd{
          WorkerEnd::Cause::Deadline, progress,
          fmt::format("did not finish within {:g} s (--timeout)", deadline.limit.count())};
    }
    while (std::optional<Message> message = takeFrame(incoming)) {
      throwIfFault(*message);
      const auto *step = std::get_if<Progress>(&*message);
      const bool isPulse = std::holds_alternative<Heartbeat>(*message);
      if (step || isPulse)
        end = deadline.perStep ? steadyNow() + deadline.limit : end;
      else if (!std::holds_alternative<Warning>(*message) &&
               !std::holds_alternative<Snapshot>(*message))
        return std::move(*message);
      progress = step ? *step : progress;
      if (listener && !isPulse)
        listener(*message);
    }
  }
  return describeDeath(progress);
}

/// A launcher's last line tends only to repeat the exit status.
std::string Worker::lastWords() const {
  std::string words;
  std::string_view rest = trim(errorTail);
  for (int lines = isLaunched ? 3 : 1; lines > 0 && !rest.empty(); --lines) {
    const std::size_t start = rest.rfind('\n') + 1;
    words = fmt::format("{}{}{}", abbreviate(rest.substr(start), 300), words.empty() ? "" : "; ",
                        words);
    rest = trim(rest.substr(0, start));
  }
  return words;
}

WorkerEnd Worker::describeDeath(Progress progress) {
  process.wait(0.5s);
  const ExitStatus status = process.kill();
  if (process.errors.isOpen())
    exchange();
  // The same signal may have been sent to this process.
  throwIfInterrupted();
  const std::string words = lastWords();
  WorkerEnd end{WorkerEnd::Cause::Crash, std::move(progress),
                fmt::format("ended with {}{}{}", status.describe(),
                            status.signal == SIGKILL && !isLaunched ? " (out of memory?)" : "",
                            words.empty() ? "" : ": " + words)};
  if (status.killedFromOutside())
    end.cause = status.signal == SIGKILL ? WorkerEnd::Cause::Killed : WorkerEnd::Cause::Dismissed;
  return end;
}

Reply WorkerSeries::call(const Message &request, Deadline deadline,
                         const Worker::Listener &listener) {
  Worker &present = worker ? *worker : worker.emplace(command);
  Reply reply = present.call(request, deadline, listener);
  if (std::holds_alternative<WorkerEnd>(reply))
    replace();
  return reply;
}

std::vector<std::string> workerCommand(const std::string &program,
                                       const std::filesystem::path &folder) {
  return {(folder.empty() ? programFolder() : folder) / program, "--worker"};
}

} // namespace tiletune::inline core_process
