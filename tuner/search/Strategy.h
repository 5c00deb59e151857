#pragma once

#include "core/Time.h"
#include "tuner/space/ValidSet.h"

namespace tiletune {

/// What became of a configuration.
struct Observation {
  Config config;
  std::optional<Micros> time; ///< None if it failed.
};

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
/// `name` is one of `strategyNames`. `valid` must outlive the strategy.
std::unique_ptr<Strategy> makeStrategy(const std::string &name, const ValidSet &valid,
                                       std::uint64_t seed);

} // namespace tiletune
