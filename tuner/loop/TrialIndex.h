#pragma once

#include "results/Records.h"
#include "tuner/space/ValidSet.h"

#include <map>
#include <set>

namespace tiletune::inline tuner_loop {

/// The trials that count toward one run: those inside its pinned space and shard that are still
/// current.
class TrialIndex {
public:
  /// Whether a trial that was only checked is current: never, always, or if all its blocks were.
  enum class Counting : std::uint8_t { Timed, CheckedToo, WhollyCheckedToo };

  /// A stored trial is not current if its status is in `retry`, or it timed out sooner than
  /// `timeout`.
  TrialIndex(const ValidSet &valid, std::set<Status> retry, Seconds timeout, Counting counting)
      : valid(valid), retry(std::move(retry)), timeout(timeout), counting(counting) {}

  /// Takes in trials that other runs have stored. Returns the configurations that now count.
  std::vector<Config> absorb(const std::vector<Trial> &stored);
  /// Adds or updates a trial of this run, if it is inside the space.
  void put(const Trial &trial);

  const std::map<Config, Trial> &trials() const { return byConfig; }
  /// How many of them came from the store.
  std::size_t reused() const { return reusedCount; }
  /// Distinct kernels. In a check, one that was only screened has not passed.
  std::size_t passed() const;
  const Trial *find(const Config &config) const;
  const Trial *findById(RowId id) const;
  /// The trial in which this code was run.
  const Trial *findByKernel(const std::string &digest) const;
  /// `trial`, or the one that it is a duplicate of.
  Trial original(const Trial &trial) const;
  /// Those with a time, fastest first.
  std::vector<const Trial *> ranked() const;
  /// Of those, the ones that have had the full verification.
  std::vector<const Trial *> rankedVerified() const;
  /// Null if none has a time.
  const Trial *fastestTrial() const { return fastest; }
  std::optional<Micros> bestTime() const {
    return fastest ? std::optional(fastest->median()) : std::nullopt;
  }

  /// Nothing if the trial is outside the space or the shard.
  std::optional<Config> configOf(const Trial &trial) const;
  /// Whether this run accepts a stored trial's outcome.
  bool isCurrent(const Trial &trial) const;
  /// Whether a stored trial that does not count has to make way for a new one.
  bool isStale(const Config &config) const { return stale.contains(config); }
  /// The stale configurations that are due for another try.
  std::vector<Config> takeRetries() { return std::exchange(retries, {}); }

private:
  bool isDueForRetry(const Trial &trial) const;
  void insert(const Config &config, const Trial &trial);

  const ValidSet &valid;
  std::set<Status> retry;
  Seconds timeout;
  Counting counting;
  std::map<Config, Trial> byConfig;
  std::map<RowId, const Trial *> byId;
  std::map<std::string, const Trial *> byKernel;
  std::set<Config> stale;
  std::vector<Config> retries;
  std::size_t reusedCount = 0;
  const Trial *fastest = nullptr;
};

} // namespace tiletune::inline tuner_loop
