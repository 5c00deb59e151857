#pragma once

#include "tuner/workers/RunnerLink.h"
#include "tuner/workers/WorkerSlots.h"

namespace tiletune::inline tuner_workers {

/// What the runners in one slot have done.
struct RunnerTally {
  std::string hostName; ///< The last; empty if no runner has come.
  std::size_t kernels = 0;
  std::size_t losses = 0;
};

/// Runners whose times compare: their devices are like the first that answered. Any thread may
/// call `run`.
class RunnerPool {
public:
  /// Opens the device of the runner in one slot.
  using Opener = std::function<void(RunnerLink &, std::size_t slot)>;
  /// Makes the request for a runner whose host is this machine.
  using ProblemSource = std::function<Prepare(const Machine &host)>;

  /// Returns once one runner is there. Throws EnvironmentError if none can be had.
  RunnerPool(const WorkerSettings &settings, std::size_t size, Opener open, bool timing = true);

  const DeviceInfo &device() const { return first; }
  std::size_t size() const { return workers.size(); }
  std::size_t present() const { return workers.present(); }
  std::vector<RunnerTally> tallies() const;
  /// The time spent in a queue, or behind another run, so far.
  Seconds waited() const { return settings.waits->total(); }

  /// A lone runner keeps its device until `unlock`. Several could be waiting for each other's, so
  /// they lock it for each request.
  void lock();
  void unlock();

  /// One runner computes the reference now, and the others before their first kernel. Throws
  /// InputError if the payload itself crashes or hangs.
  Prepared prepare(ProblemSource source);
  /// Names a kernel that has passed on this problem before.
  void noteKnownGood(const Kernel &kernel);
  /// Sends Measure or Retime to the first runner that is free. A crash counts only on a device that
  /// still runs what has passed before.
  RunnerLink::Result run(const Message &request);

private:
  struct Slot {
    std::unique_ptr<RunnerLink> link;
    std::size_t problem = 0; ///< The number of the last that it was given.
    Prepared prepared;
    bool hasPassed = false; ///< Any kernel.
  };

  void fill(std::size_t slot);
  void lock(RunnerLink &link);
  void requireHealthy(const Slot &slot);
  Prepare requestFor(const Machine &host);
  /// Does `work` on a runner that has the problem and the lock.
  void use(const WorkerSlots::SlotAction &work);

  WorkerSettings settings;
  Opener open;
  bool timing;
  bool keepsLock = false;

  mutable std::mutex mutex;
  DeviceInfo first;
  std::vector<RunnerTally> counts;
  std::vector<Kernel> knownGood; ///< The first two that passed on this problem.
  std::string mixUp;             ///< Why the run has to stop.

  std::mutex building;
  ProblemSource problemSource;
  std::size_t problem = 0;
  std::vector<std::pair<Machine, Prepare>> requests;

  std::vector<Slot> slots;
  WorkerSlots workers;
};

} // namespace tiletune::inline tuner_workers
