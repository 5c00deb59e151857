#include "tuner/workers/WorkerSlots.h"

#include "core/Error.h"
#include "core/Interrupt.h"

#include <fmt/format.h>

#include <algorithm>

namespace tiletune::inline tuner_workers {
namespace {

using namespace std::chrono_literals;

// A launcher that fails from the start is likelier to be mistyped than one that has worked. With
// the pauses between them, these attempts take about 1 and 30 seconds.
constexpr int firstAttempts = 3;
constexpr int laterAttempts = 8;
/// In the middle of one request.
constexpr int mostLosses = 8;

void pause(Seconds time) {
  for (const Seconds end = steadyNow() + time; steadyNow() < end; throwIfInterrupted())
    std::this_thread::sleep_for(20ms);
}

} // namespace

WorkerSlots::WorkerSlots(Plan plan, WorkerSettings settings)
    : plan(std::move(plan)), settings(std::move(settings)), slots(this->plan.size) {
  for (std::size_t slot = 0; slot < size(); ++slot)
    startFilling(slot);
}

/// A launcher may take seconds to end, so they all do so at once.
WorkerSlots::~WorkerSlots() {
  for (Slot &slot : slots)
    slot.filler.request_stop();
  std::vector<std::jthread> leaving;
  leaving.reserve(size());
  for (std::size_t slot = 0; slot < size(); ++slot) {
    const auto leave = [this, slot] {
      slots[slot].filler.join();
      plan.clear(slot);
    };
    try {
      leaving.emplace_back(leave);
    } catch (const std::exception &) {
      leave(); // A limit on memory or on processes leaves no room for a thread.
    }
  }
}

void WorkerSlots::use(const SlotAction &work) {
  for (int lost = 0;;) {
    const std::size_t slot = take();
    try {
      work(slot);
      slots[slot].failures = 0;
      giveBack(slot);
      return;
    } catch (const WorkerLost &loss) {
      settings.warn(
          fmt::format("{} was lost, and its work is tried again: {}", nameOf(slot), loss.what()));
      slots[slot].failures = loss.wasWorking ? 0 : slots[slot].failures;
      startFilling(slot, loss.wasWorking ? "" : loss.what());
      if (loss.wasWorking && ++lost == mostLosses)
        throw RequestLost(
            fmt::format("{} times, a {} was lost in the middle of it; the last time, {}", lost,
                        plan.role, loss.what()));
    } catch (const EnvironmentError &error) {
      if (!plan.differ || size() == 1) {
        giveBack(slot);
        throw;
      }
      plan.clear(slot);
      if (!abandon(slot, error.what(), std::current_exception()))
        throw;
    } catch (...) {
      giveBack(slot);
      throw;
    }
  }
}

std::size_t WorkerSlots::present() const {
  const std::scoped_lock lock(mutex);
  return count(State::Free) + count(State::Taken);
}

std::size_t WorkerSlots::losses(std::size_t slot) const {
  const std::scoped_lock lock(mutex);
  return slots[slot].losses;
}

std::size_t WorkerSlots::count(State state) const {
  return std::ranges::count(slots, state, &Slot::state);
}

std::size_t WorkerSlots::take() {
  for (std::unique_lock lock(mutex);;) {
    throwIfInterrupted();
    if (const auto slot = std::ranges::find(slots, State::Free, &Slot::state);
        slot != slots.end()) {
      slot->state = State::Taken;
      return slot - slots.begin();
    }
    if (count(State::Abandoned) == size())
      std::rethrow_exception(lastError);
    const WaitClock::Wait wait(*settings.waits);
    changed.wait_for(lock, 100ms);
  }
}

void WorkerSlots::giveBack(std::size_t slot) {
  const std::scoped_lock lock(mutex);
  slots[slot].state = State::Free;
  changed.notify_one();
}

void WorkerSlots::startFilling(std::size_t slot, const std::string &failure) {
  const std::scoped_lock lock(mutex);
  slots[slot].losses += slots[slot].state == State::Taken ? 1 : 0;
  slots[slot].state = State::Filling;
  slots[slot].filler = std::jthread([this, slot, failure](const std::stop_token &stop) {
    const InterruptScope scope({stop});
    try {
      fill(slot, failure);
      giveBack(slot);
    } catch (const Interrupted &) {
      plan.clear(slot);
    } catch (const std::exception &error) {
      plan.clear(slot);
      abandon(slot, error.what(), std::current_exception());
    }
  });
}

void WorkerSlots::fill(std::size_t slot, std::string failure) {
  Slot &own = slots[slot];
  for (;;) {
    plan.clear(slot);
    if (!failure.empty() && ++own.failures >= (own.hasWorked ? laterAttempts : firstAttempts))
      throw EnvironmentError(failure);
    if (!failure.empty())
      pause(0.125s * (1 << own.failures));
    try {
      plan.fill(slot);
      own.hasWorked = true;
      return;
    } catch (const WorkerLost &loss) {
      failure = loss.what();
    }
  }
}

bool WorkerSlots::abandon(std::size_t slot, const std::string &reason, std::exception_ptr error) {
  const std::scoped_lock lock(mutex);
  slots[slot].state = State::Abandoned;
  lastError = std::move(error);
  changed.notify_all();
  const bool anyLeft = count(State::Abandoned) < size();
  if (anyLeft)
    settings.warn(fmt::format("going on without {}: {}", nameOf(slot), reason));
  return anyLeft;
}

std::string WorkerSlots::nameOf(std::size_t slot) const {
  return size() == 1 ? "the " + plan.role : fmt::format("{} {} of {}", plan.role, slot + 1, size());
}

} // namespace tiletune::inline tuner_workers
