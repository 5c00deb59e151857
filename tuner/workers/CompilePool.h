#pragma once

#include "tuner/workers/Crew.h"

#include <map>

namespace tiletune {

/// Compile workers, which are replaced when they die. Those on this machine start when they are
/// first needed. Any thread may use the pool.
class CompilePool {
public:
  using Result = std::variant<Compiled, CompileFailure>;

  /// Workers that are `givingWay` do not compile while a kernel is timed on their machine's CPU.
  CompilePool(const WorkerSettings &settings, std::size_t jobs, bool givingWay = false);

  /// Throws EnvironmentError if a tool that `target` needs is missing. From then on, a worker with
  /// other tools is left out.
  Toolchain describe(Target target);

  /// Compiles in parallel, and answers in order. A request that hangs, or that ends a fresh worker
  /// too, has a CompileFailure. `request` is called on other threads.
  std::vector<Result> compile(std::size_t count,
                              const std::function<Compile(std::size_t)> &request);

private:
  struct Seat {
    std::unique_ptr<WorkerLink> link;
    bool isFresh = true;
    std::map<Target, Toolchain> toolchains;
  };

  Reply call(Seat &seat, const Message &request, Seconds limit) const;
  Toolchain toolchainOf(Seat &seat, Target target) const;
  void requireSameTools(Seat &seat, Target target);
  Result compile(const Compile &request);

  WorkerSettings settings;
  bool givingWay;
  std::mutex mutex;
  std::map<Target, Toolchain> described;
  std::vector<Seat> seats;
  Crew crew;
};

} // namespace tiletune
