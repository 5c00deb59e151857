#pragma once

#include "core/Kernel.h"
#include "core/Time.h"
#include "tuner/search/StrategyKind.h"
#include "tuner/space/ValidSet.h"

namespace tiletune::inline tuner_search {

/// What became of a configuration.
struct Observation {
  Config config;
  std::optional<Micros> time; ///< None if it failed.
  CodeMetrics metrics;
};

/// A configuration whose kernel has been compiled, and not yet run.
struct ReadyCandidate {
  Config config;
  CodeMetrics metrics;
};

/// A trial from elsewhere. Its values need not be in the space that is searched.
struct PastTrial {
  Bindings config;
  std::optional<Micros> time; ///< None if it failed.
};

/// Trials on one other problem or device. Their times compare only with each other.
using PastRun = std::vector<PastTrial>;

/// Chooses what to try. The tuning loop owns the budget and the store.
class Strategy {
public:
  virtual ~Strategy() = default;
  /// At most `count` valid configurations that were neither asked for nor told before; none when
  /// the space is exhausted.
  virtual std::vector<Config> ask(std::size_t count) = 0;
  /// Receives results, also of configurations that it did not ask for, and again for one that
  /// fails after it had passed. With one runner their order does not depend on how long anything
  /// takes, so that a seed replays exactly.
  virtual void tell(std::span<const Observation> observations) = 0;
  /// Which of `ready`, which has the oldest first, to time now. Unless it `must` pick one, it
  /// returns none if a candidate that has not been compiled promises much more.
  virtual std::optional<std::size_t> pick(std::span<const ReadyCandidate> /*ready*/,
                                          bool /*must*/) {
    return 0;
  }
};

/// `kind` itself, or the strategy that Auto stands for with a budget of `trials`.
StrategyKind resolveStrategy(StrategyKind kind, const ValidSet &valid,
                             std::optional<std::size_t> trials);
/// Whether a history changes what this strategy does.
bool learnsFromHistory(StrategyKind kind);

/// `valid` must outlive the strategy. Each run of `history` is one that `usablePart` has returned.
std::unique_ptr<Strategy> makeStrategy(StrategyKind kind, const ValidSet &valid, std::uint64_t seed,
                                       std::span<const PastRun> history = {});

} // namespace tiletune::inline tuner_search
