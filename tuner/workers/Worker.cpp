#include "tuner/workers/Worker.h"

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

namespace tiletune {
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

} // namespace

Worker::Worker(const std::vector<std::string> &command) : name(command.at(0)), process(command) {
  fcntl(process.input.get(), F_SETFL, O_NONBLOCK);
  const Seconds end = steadyNow() + 120s;
  while (!takeGreeting()) {
    if (!process.output.isOpen())
      throw EnvironmentError(name + " did not start: " + describeDeath({}).description);
    if (!exchange() && steadyNow() > end)
      throw EnvironmentError(name + " did not start within two minutes");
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
    if (version != protocolVersion())
      throw EnvironmentError(
          fmt::format("{} is version {}, but tune is {}; build or install them together", name,
                      abbreviate(version, 40), protocolVersion()));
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
  poll(streams.data(), streams.size(), 100);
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
    // An answer that is waiting counts, even if this process was stopped until past the deadline.
    if (!exchange() && steadyNow() > end) {
      process.kill();
      return WorkerEnd{
          WorkerEnd::Cause::Deadline, progress,
          fmt::format("did not finish within {:g} s (--timeout)", deadline.limit.count())};
    }
    while (std::optional<Message> message = takeFrame(incoming)) {
      if (const auto *fault = std::get_if<Fault>(&*message)) {
        if (fault->isInput)
          throw InputError(fault->message);
        throw EnvironmentError(fault->message);
      }
      if (const auto *step = std::get_if<Progress>(&*message)) {
        progress = *step;
        end = deadline.perStep ? steadyNow() + deadline.limit : end;
      } else if (!std::holds_alternative<Warning>(*message) &&
                 !std::holds_alternative<Snapshot>(*message)) {
        return std::move(*message);
      }
      if (listener)
        listener(*message);
    }
  }
  return describeDeath(progress);
}

WorkerEnd Worker::describeDeath(Progress progress) {
  process.wait(0.5s);
  const ExitStatus status = process.kill();
  if (process.errors.isOpen())
    exchange();
  // The same signal may have been sent to this process.
  throwIfInterrupted();
  const std::string_view errors = trim(errorTail);
  const std::string_view lastLine = errors.substr(errors.rfind('\n') + 1);
  return {status.killedFromOutside() ? WorkerEnd::Cause::KilledFromOutside
                                     : WorkerEnd::Cause::Crash,
          std::move(progress),
          fmt::format("ended with {}{}{}", status.describe(),
                      status.signal == SIGKILL ? " (out of memory?)" : "",
                      lastLine.empty() ? "" : ": " + abbreviate(lastLine, 300))};
}

std::vector<std::string> workerCommand(const std::string &program) {
  return {programFolder() / program, "--worker"};
}

} // namespace tiletune
