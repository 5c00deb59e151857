#include "tuner/workers/Crew.h"

#include "core/Error.h"
#include "core/Interrupt.h"

#include <fmt/format.h>

#include <algorithm>

namespace tiletune {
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

Crew::Crew(Plan plan, WorkerSettings settings)
    : plan(std::move(plan)), settings(std::move(settings)), seats(this->plan.size) {
  for (std::size_t seat = 0; seat < size(); ++seat)
    startFilling(seat);
}

/// A launcher may take seconds to end, so they all do so at once.
Crew::~Crew() {
  for (Seat &seat : seats)
    seat.filler.request_stop();
  std::vector<std::jthread> leaving;
  leaving.reserve(size());
  for (std::size_t seat = 0; seat < size(); ++seat)
    leaving.emplace_back([this, seat] {
      seats[seat].filler.join();
      plan.clear(seat);
    });
}

void Crew::use(const SeatAction &work) {
  for (int lost = 0;;) {
    const std::size_t seat = take();
    try {
      work(seat);
      seats[seat].failures = 0;
      giveBack(seat);
      return;
    } catch (const WorkerLost &loss) {
      settings.warn(
          fmt::format("{} was lost, and its work is tried again: {}", nameOf(seat), loss.what()));
      seats[seat].failures = loss.wasWorking ? 0 : seats[seat].failures;
      startFilling(seat, loss.wasWorking ? "" : loss.what());
      if (loss.wasWorking && ++lost == mostLosses)
        throw RequestLost(
            fmt::format("{} times, a {} was lost in the middle of it; the last time, {}", lost,
                        plan.role, loss.what()));
    } catch (const EnvironmentError &error) {
      if (!plan.differ || size() == 1) {
        giveBack(seat);
        throw;
      }
      plan.clear(seat);
      if (!abandon(seat, error.what(), std::current_exception()))
        throw;
    } catch (...) {
      giveBack(seat);
      throw;
    }
  }
}

std::size_t Crew::present() const {
  const std::scoped_lock lock(mutex);
  return count(State::Free) + count(State::Taken);
}

std::size_t Crew::losses(std::size_t seat) const {
  const std::scoped_lock lock(mutex);
  return seats[seat].losses;
}

std::size_t Crew::count(State state) const {
  return std::ranges::count(seats, state, &Seat::state);
}

std::size_t Crew::take() {
  for (std::unique_lock lock(mutex);;) {
    throwIfInterrupted();
    if (const auto seat = std::ranges::find(seats, State::Free, &Seat::state);
        seat != seats.end()) {
      seat->state = State::Taken;
      return seat - seats.begin();
    }
    if (count(State::Abandoned) == size())
      std::rethrow_exception(lastError);
    const WaitClock::Wait wait(*settings.waits);
    changed.wait_for(lock, 100ms);
  }
}

void Crew::giveBack(std::size_t seat) {
  const std::scoped_lock lock(mutex);
  seats[seat].state = State::Free;
  changed.notify_one();
}

void Crew::startFilling(std::size_t seat, const std::string &failure) {
  const std::scoped_lock lock(mutex);
  seats[seat].losses += seats[seat].state == State::Taken ? 1 : 0;
  seats[seat].state = State::Filling;
  seats[seat].filler = std::jthread([this, seat, failure](const std::stop_token &stop) {
    interruptThreadOn(stop);
    try {
      fill(seat, failure);
      giveBack(seat);
    } catch (const Interrupted &) {
      plan.clear(seat);
    } catch (const std::exception &error) {
      plan.clear(seat);
      abandon(seat, error.what(), std::current_exception());
    }
  });
}

void Crew::fill(std::size_t seat, std::string failure) {
  Seat &own = seats[seat];
  for (;;) {
    plan.clear(seat);
    if (!failure.empty() && ++own.failures >= (own.hasWorked ? laterAttempts : firstAttempts))
      throw EnvironmentError(failure);
    if (!failure.empty())
      pause(0.125s * (1 << own.failures));
    try {
      plan.fill(seat);
      own.hasWorked = true;
      return;
    } catch (const WorkerLost &loss) {
      failure = loss.what();
    }
  }
}

bool Crew::abandon(std::size_t seat, const std::string &reason, std::exception_ptr error) {
  const std::scoped_lock lock(mutex);
  seats[seat].state = State::Abandoned;
  lastError = std::move(error);
  changed.notify_all();
  const bool anyLeft = count(State::Abandoned) < size();
  if (anyLeft)
    settings.warn(fmt::format("going on without {}: {}", nameOf(seat), reason));
  return anyLeft;
}

std::string Crew::nameOf(std::size_t seat) const {
  return size() == 1 ? "the " + plan.role : fmt::format("{} {} of {}", plan.role, seat + 1, size());
}

} // namespace tiletune
