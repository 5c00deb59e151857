#pragma once

// What is ordered before what. An agent is anything that accesses memory in an order of its own: a
// warp, a warpgroup's queue of wgmma operations, a warp's queue of TMA stores, or the TMA loads
// that complete on one mbarrier.

#include <algorithm>
#include <cstdint>
#include <vector>

namespace tiletune::inline runtime_emulator_machine {

using Agent = std::uint32_t;

/// A stretch of an agent's work between two of its synchronizations. Times start at 1.
struct Epoch {
  Agent agent = 0;
  std::uint32_t time = 0;

  friend bool operator==(const Epoch &, const Epoch &) = default;
};

/// A vector clock: for each agent, the last of its epochs that is ordered before some point.
class VectorClock {
public:
  bool covers(Epoch epoch) const { return epoch.time <= at(epoch.agent).ordered; }
  /// Whether a fence.proxy.async also lies between, so that the async proxy sees the writes.
  bool coversFenced(Epoch epoch) const { return epoch.time <= at(epoch.agent).fenced; }
  Agent agents() const { return times.size(); }
  Epoch lastOf(Agent agent) const { return {agent, at(agent).ordered}; }

  void clear() { times.clear(); }
  void add(Epoch epoch) {
    times.resize(std::max<std::size_t>(times.size(), epoch.agent + 1));
    times[epoch.agent].ordered = std::max(times[epoch.agent].ordered, epoch.time);
  }
  /// A fence.proxy.async at the end of the epoch `own`.
  void fence(Epoch own) {
    times.resize(std::max<std::size_t>(times.size(), own.agent + 1));
    for (Times &entry : times)
      entry.fenced = std::max(entry.fenced, entry.ordered);
    times[own.agent].fenced = own.time;
  }
  void join(const VectorClock &other) {
    times.resize(std::max(times.size(), other.times.size()));
    for (std::size_t i = 0; i < other.times.size(); ++i)
      times[i] = {std::max(times[i].ordered, other.times[i].ordered),
                  std::max(times[i].fenced, other.times[i].fenced)};
  }
  /// Keeps what both cover.
  void meet(const VectorClock &other) {
    times.resize(std::min(times.size(), other.times.size()));
    for (std::size_t i = 0; i < times.size(); ++i)
      times[i] = {std::min(times[i].ordered, other.times[i].ordered),
                  std::min(times[i].fenced, other.times[i].fenced)};
  }

private:
  struct Times {
    std::uint32_t ordered = 0;
    std::uint32_t fenced = 0;
  };

  Times at(Agent agent) const { return agent < times.size() ? times[agent] : Times(); }

  std::vector<Times> times;
};

} // namespace tiletune::inline runtime_emulator_machine
