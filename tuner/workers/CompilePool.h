#pragma once

#include "tuner/workers/Lost.h"
#include "tuner/workers/WorkerSlots.h"

#include <map>

namespace tiletune::inline tuner_workers {

/// Compile workers, which are replaced when they die. Those on this machine start when they are
/// first needed. Any thread may use the workers.
class CompilePool {
public:
  using Result = std::variant<Compiled, CompileFailure, Lost>;

  /// Workers that are `yieldsToTiming` do not compile while a kernel is timed on their machine's
  /// CPU.
  CompilePool(const WorkerSettings &settings, std::size_t jobs, bool yieldsToTiming = false);

  /// Throws EnvironmentError if a tool that `target` needs is missing. From then on, a worker with
  /// other tools is left out.
  Toolchain describe(Target target);

  /// Compiles in parallel, and answers in order. A request that hangs, or that ends a fresh worker
  /// too, has a CompileFailure. `request` is called on other threads.
  std::vector<Result> compile(std::size_t count,
                              const std::function<Compile(std::size_t)> &request);

private:
  struct Slot {
    std::unique_ptr<WorkerLink> link;
    bool isFresh = true;
    std::map<Target, Toolchain> toolchains;
  };

  Reply call(Slot &slot, const Message &request, Seconds limit) const;
  Toolchain toolchainOf(Slot &slot, Target target) const;
  void requireSameTools(Slot &slot, Target target);
  Result compile(const Compile &request);

  WorkerSettings settings;
  bool yieldsToTiming;
  std::mutex mutex;
  std::map<Target, Toolchain> described;
  std::vector<Slot> slots;
  WorkerSlots workers;
};

} // namespace tiletune::inline tuner_workers
