#include "tuner/workers/CompilePool.h"

#include "core/Error.h"
#include "core/Interrupt.h"

#include <fmt/format.h>

#include <atomic>
#include <future>
#include <utility>

namespace tiletune::inline tuner_workers {

using namespace std::chrono_literals;

CompilePool::CompilePool(const WorkerSettings &settings, std::size_t jobs, bool yieldsToTiming)
    : settings(settings), yieldsToTiming(yieldsToTiming), slots(jobs),
      workers({.role = "compile worker",
               .size = jobs,
               .fill =
                   [this](std::size_t slot) {
                     slots[slot].link =
                         std::make_unique<WorkerLink>(this->settings, "tune-compile");
                   },
               .clear = [this](std::size_t slot) { slots[slot] = {}; },
               .differ = settings.command.isRemote()},
              settings) {}

Reply CompilePool::call(Slot &slot, const Message &request, Seconds limit) const {
  for (int attempt = 1;; ++attempt) {
    const bool fresh = std::exchange(slot.isFresh, false);
    std::optional<WorkerEnd> early;
    if (yieldsToTiming) {
      const WaitClock::Wait wait(*settings.waits);
      early = slot.link->changeLock(LockDevice{.shared = true});
    }
    const WaitClock::Work work(*settings.waits);
    Reply reply = early ? *early : slot.link->call(request, {limit});
    const auto *end = std::get_if<WorkerEnd>(&reply);
    if (!end) {
      slot.isFresh = yieldsToTiming && slot.link->changeLock(UnlockDevice{});
      return reply;
    }
    slot.isFresh = true;
    if (end->isOwnFault(fresh, attempt))
      return reply;
  }
}

Toolchain CompilePool::toolchainOf(Slot &slot, Target target) const {
  if (!slot.toolchains.contains(target)) {
    const Reply reply = call(slot, DescribeToolchain{target}, 120s);
    if (const auto *end = std::get_if<WorkerEnd>(&reply))
      throw EnvironmentError("tune-compile " + end->description);
    slot.toolchains[target] = std::get<Toolchain>(std::get<Message>(reply));
  }
  return slot.toolchains[target];
}

Toolchain CompilePool::describe(Target target) {
  Toolchain toolchain;
  workers.use([&](std::size_t slot) { toolchain = toolchainOf(slots[slot], target); });
  const std::scoped_lock lock(mutex);
  return described.try_emplace(target, toolchain).first->second;
}

/// Trials are stored under the versions that `describe` gave.
void CompilePool::requireSameTools(Slot &slot, Target target) {
  std::unique_lock lock(mutex);
  if (!settings.command.isRemote() || !described.contains(target))
    return;
  const std::string expected = described[target].versions;
  lock.unlock();
  if (const std::string found = toolchainOf(slot, target).versions; found != expected)
    throw EnvironmentError(
        fmt::format("a compile worker has {}, but this run began with {}", found, expected));
}

CompilePool::Result CompilePool::compile(const Compile &request) {
  Reply reply;
  try {
    workers.use([&](std::size_t slot) {
      requireSameTools(slots[slot], request.machine.target);
      reply = call(slots[slot], request, settings.timeout);
    });
  } catch (const RequestLost &lost) {
    if (request.mode == Compile::Mode::Reference || request.mode == Compile::Mode::Instrumented)
      throw;
    return Lost{lost.what()};
  }
  if (const auto *end = std::get_if<WorkerEnd>(&reply)) {
    const Failure failure = end->toFailure();
    return CompileFailure{
        failure.status, failure.stage, {{.message = "the compiler " + failure.reason}}};
  }
  if (auto *compiled = std::get_if<Compiled>(&std::get<Message>(reply)))
    return std::move(*compiled);
  return std::get<CompileFailure>(std::get<Message>(reply));
}

std::vector<CompilePool::Result>
CompilePool::compile(std::size_t count, const std::function<Compile(std::size_t)> &request) {
  std::vector<Result> results(count);
  std::atomic<std::size_t> next = 0;
  const InterruptScope::Tokens tokens = InterruptScope::current();
  const auto serve = [&] {
    const InterruptScope scope(tokens);
    for (std::size_t i = next++; i < count; i = next++)
      results[i] = compile(request(i));
  };
  std::vector<std::future<void>> helpers;
  helpers.reserve(slots.size());
  while (helpers.size() + 1 < std::min(count, slots.size()))
    helpers.push_back(std::async(std::launch::async, serve));
  serve();
  for (std::future<void> &helper : helpers)
    helper.get();
  return results;
}

} // namespace tiletune::inline tuner_workers
