#pragma once

#include "tuner/search/Order.h"
#include "tuner/search/Speeds.h"
#include "tuner/search/Strategy.h"

#include <algorithm>
#include <unordered_map>

namespace tiletune::inline tuner_search {

/// What a strategy has asked for or been told, in that order.
class TrialLog {
public:
  TrialLog(const ValidSet &valid, std::uint64_t seed) : order(randomOrder(valid, seed)) {}

  std::size_t size() const { return entries.size(); }
  bool contains(const Config &config) const { return positions.contains(config); }
  std::size_t positionOf(const Config &config) const { return positions.at(config); }
  const Config &config(std::size_t position) const { return entries[position]; }
  const CodeMetrics &metrics(std::size_t position) const { return codeMetrics[position]; }
  /// None for a configuration that failed, or has not been told yet.
  const Times &times() const { return results; }
  bool isTold(std::size_t position) const { return told[position]; }
  /// How many have not been told yet.
  std::size_t pending() const { return std::ranges::count(told, false); }

  /// Returns its position, which is the old one if it is there already.
  std::size_t add(const Config &config) {
    const auto [entry, isNew] = positions.try_emplace(config, size());
    if (isNew) {
      entries.push_back(config);
      results.emplace_back();
      codeMetrics.emplace_back();
      told.push_back(false);
    }
    return entry->second;
  }

  void record(std::span<const Observation> observations) {
    for (const Observation &observation : observations) {
      const std::size_t position = add(observation.config);
      results[position] = observation.time;
      codeMetrics[position] = observation.metrics;
      told[position] = true;
    }
  }

  /// Drops from `queue` what is in the log, and returns the first that is left.
  std::optional<Config> takeNew(std::vector<Config> &queue) const {
    std::erase_if(queue, [&](const Config &config) { return contains(config); });
    return queue.empty() ? std::nullopt : std::optional(queue.front());
  }

  /// A random configuration that is not in the log; none once all are.
  std::optional<Config> drawNew() {
    std::optional<Config> config = order();
    while (config && contains(*config))
      config = order();
    return config;
  }

private:
  Order order;
  std::vector<Config> entries;
  Times results;
  std::vector<CodeMetrics> codeMetrics;
  std::vector<bool> told;
  std::unordered_map<Config, std::size_t, ConfigHash> positions;
};

} // namespace tiletune::inline tuner_search
