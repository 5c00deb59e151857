#include "tuner/workers/WorkerLink.h"

#include "core/Error.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <utility>

namespace tiletune::inline tuner_workers {
namespace {

bool isAboutCandidates(const Message &request) {
  return std::holds_alternative<Compile>(request) || std::holds_alternative<Measure>(request) ||
         std::holds_alternative<Retime>(request);
}

} // namespace

WorkerLink::WorkerLink(const WorkerSettings &settings, const std::string &program)
    : local(settings.command.words(program)),
      longestSilence(std::clamp(settings.timeout, 10 * heartbeatInterval, 60 * heartbeatInterval)) {
  if (!settings.command.isRemote())
    return;
  const std::vector<std::string> command = settings.command.words(program);
  launcherName = command[0];
  const std::string name = fmt::format("`{}`", fmt::join(command, " "));
  relay.emplace(command, Launcher{name, [&](const std::string &words) {
                                    settings.say(fmt::format("waiting for {}{}{}", name,
                                                             words.empty() ? "" : ": ", words));
                                  }});
}

Reply WorkerLink::call(const Message &request, Deadline deadline,
                       const Worker::Listener &listener) {
  if (!relay)
    return local.call(request, deadline, listener);
  bool hasBegun = false;
  try {
    return callRelay(
        *relay, Relay{encodeFrame(request), deadline, holdsLock ? 2 * longestSilence : Seconds()},
        [&](const Message &message) {
          hasBegun = true;
          if (listener)
            listener(message);
        });
  } catch (const WorkerLost &lost) {
    throw WorkerLost(lost.what(), hasBegun && isAboutCandidates(request));
  }
}

void WorkerLink::endWorker() {
  holdsLock = false;
  if (relay)
    callRelay(*relay, EndWorker{}, {});
  local.replace();
}

std::optional<WorkerEnd> WorkerLink::changeLock(const Message &request,
                                                const Worker::Listener &listener) {
  holdsLock = std::holds_alternative<LockDevice>(request);
  const Reply reply = call(request, {Seconds(std::numeric_limits<double>::infinity())}, listener);
  const auto *end = std::get_if<WorkerEnd>(&reply);
  return end ? std::optional(*end) : std::nullopt;
}

Reply WorkerLink::callRelay(Worker &through, const Message &request,
                            const Worker::Listener &listener) {
  if (!loss.empty())
    throw WorkerLost(loss);
  try {
    Reply reply = through.call(request, {longestSilence, /*perStep=*/true}, listener);
    hasAnswered = true;
    const auto *reported = std::get_if<WorkerEnd>(std::get_if<Message>(&reply));
    if (const auto *end = std::get_if<WorkerEnd>(&reply))
      loss = end->cause == WorkerEnd::Cause::Deadline
                 ? fmt::format("{} was silent for {:g} s", launcherName, longestSilence.count())
                 : launcherName + " " + end->description;
    else if (reported && reported->cause == WorkerEnd::Cause::Dismissed)
      loss = "it " + reported->description;
    else
      return reported ? Reply(*reported) : std::move(reply);
  } catch (const ProtocolError &error) {
    loss = fmt::format("{} (a launcher must start one task, and add nothing to its output)",
                       error.what());
    if (!hasAnswered)
      throw EnvironmentError(loss);
  }
  throw WorkerLost(loss);
}

} // namespace tiletune::inline tuner_workers
