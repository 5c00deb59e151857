#pragma once

#include "tuner/workers/WorkerLink.h"

#include <condition_variable>
#include <thread>

namespace tiletune::inline tuner_workers {

/// Hands out a fixed number of slots, each for one worker. A slot is filled in the background, at
/// first and whenever its worker is lost, so that the others work on while it waits in a queue.
/// What sits there is the owner's, and is touched only by whoever has the slot.
class WorkerSlots {
public:
  using SlotAction = std::function<void(std::size_t slot)>;

  struct Plan {
    std::string role; ///< "runner", for messages.
    std::size_t size = 1;
    SlotAction fill; ///< Is tried a few times if it throws WorkerLost.
    SlotAction clear;
    /// Whether a broken environment may be that of one worker alone.
    bool differ = false;
  };

  WorkerSlots(Plan plan, WorkerSettings settings);
  WorkerSlots(const WorkerSlots &) = delete;
  WorkerSlots &operator=(const WorkerSlots &) = delete;
  ~WorkerSlots();

  /// Waits for the first slot that is filled and free, and does `work` with it; with another, if
  /// its worker is lost or broken. Throws what the last slot failed with, once none is left, and
  /// RequestLost if `work` seems to be what ends them. Any thread may call it.
  void use(const SlotAction &work);
  std::size_t size() const { return slots.size(); }
  /// How many slots are filled now.
  std::size_t present() const;
  std::size_t losses(std::size_t slot) const;

private:
  enum class State : std::uint8_t { Filling, Free, Taken, Abandoned };
  struct Slot {
    State state = State::Filling;
    std::size_t losses = 0;
    int failures = 0; ///< Since its workers last got as far as a candidate.
    bool hasWorked = false;
    std::jthread filler;
  };

  std::size_t count(State state) const;
  std::size_t take();
  void giveBack(std::size_t slot);
  void startFilling(std::size_t slot, const std::string &failure = "");
  /// `failure` is why the last worker came to nothing, if it did.
  void fill(std::size_t slot, std::string failure);
  /// Whether any slot is left.
  bool abandon(std::size_t slot, const std::string &reason, std::exception_ptr error);
  std::string nameOf(std::size_t slot) const;

  Plan plan;
  WorkerSettings settings;
  mutable std::mutex mutex;
  std::condition_variable changed;
  std::vector<Slot> slots;
  std::exception_ptr lastError;
};

} // namespace tiletune::inline tuner_workers
