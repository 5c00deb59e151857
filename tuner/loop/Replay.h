#pragma once

#include "results/Import.h"
#include "tuner/loop/Budget.h"
#include "tuner/loop/Summary.h"
#include "tuner/search/Strategy.h"

#include <unordered_map>

namespace tiletune::inline tuner_loop {

struct ReplayOptions {
  StrategyKind strategy = StrategyKind::Auto;
  Budget budget = std::size_t{200}; ///< Not a time.
  std::size_t batchSize = 1;
  double noise = 0; ///< The standard deviation of the logarithm of each time that is told.
  std::uint64_t seed = 0;
  std::span<const PastRun> history;
};

/// Positions among a recording's trials, in the order in which they were tried.
using RowOrder = std::vector<std::size_t>;

struct ReplayRun {
  RowOrder order;
  std::size_t compiled = 0; ///< With the candidates that were passed over.
  std::size_t batches = 0;
  StopReason stopped = StopReason::Budget;
};

/// A recording as a space to search. Of rows with the same configuration, the first counts.
class RecordedSpace {
public:
  explicit RecordedSpace(const Recording &recording);
  RecordedSpace(const RecordedSpace &) = delete;
  RecordedSpace &operator=(const RecordedSpace &) = delete;
  ~RecordedSpace() = default;

  const ValidSet &valid() const { return *validSet; }
  /// None if every row failed.
  std::optional<Micros> optimum() const { return fastest; }

  /// Runs the tuning loop on a database in memory. The strategy learns a row's time only by trying
  /// it.
  ReplayRun replay(const ReplayOptions &options) const;
  /// The optimum over the best recorded time among the first `trials` of `order`; 0 if all failed.
  double score(const RowOrder &order, std::size_t trials) const;

private:
  class RowEvaluator;

  Space space;
  std::unique_ptr<ValidSet> validSet;
  std::unordered_map<Config, std::size_t, ConfigHash> rows;
  std::vector<std::optional<Micros>> times;
  std::vector<CodeMetrics> metrics;
  std::optional<Micros> fastest;
};

PastRun toPastRun(const Recording &recording);

} // namespace tiletune::inline tuner_loop
