#pragma once

#include "core/Time.h"
#include "tuner/space/ValidSet.h"

namespace tiletune {

/// What became of a configuration.
struct Observation {
  Config config;
  std::optional<Micros> time; ///< None if it failed.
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
  /// Receives each batch in the order asked, so that a seed replays exactly, and also the
  /// configurations that were tried without being asked for.
  virtual void tell(std::span<const Observation> observations) = 0;
};

std::vector<std::string> strategyNames();
/// `name` itself, or the strategy that "auto" stands for with a budget of `trials`.
std::string resolveStrategy(const std::string &name, const ValidSet &valid,
                            std::optional<std::size_t> trials);
/// Whether a history changes what the strategy of this name does.
bool learnsFromHistory(const std::string &name);

/// Throws InputError unless `name` is one of `strategyNames`. `valid` must outlive the strategy.
/// Each run of `history` is one that `usablePart` has returned.
std::unique_ptr<Strategy> makeStrategy(const std::string &name, const ValidSet &valid,
                                       std::uint64_t seed, std::span<const PastRun> history = {});

} // namespace tiletune
