#pragma once

#include "results/Records.h"
#include "tuner/search/StrategyKind.h"
#include "tuner/space/Shard.h"

#include <map>

namespace tiletune::inline tuner_loop {

/// Failures whose reasons differ at most in their numbers.
struct ReasonGroup {
  std::size_t count = 0;
  Trial example;
};

/// Another study, whose trials guided a search.
struct WarmStartSource {
  Study study;
  std::size_t trials = 0;
};

/// A fusion group that was tuned apart from the rest of its payload.
struct GroupSummary {
  std::string name;
  std::string description;   ///< Its rule and its sizes.
  std::size_t count = 1;     ///< How often the payload runs it.
  std::size_t tried = 0;     ///< With those that the database answered.
  std::optional<Trial> best; ///< With its own time, for one run.
  Study study;
};

/// Why a search ended.
enum class StopReason : std::uint8_t { Budget, Exhausted, Converged, AtLimit, Interrupted };

inline std::string_view nameOf(StopReason reason) {
  constexpr std::array names = {"budget", "exhausted", "converged", "at_limit", "interrupted"};
  return names.at(static_cast<std::size_t>(reason));
}

/// What came of one problem.
struct Summary {
  Study study;
  double declared = 0;
  double valid = 0;
  bool validIsEstimate = false;
  Shard shard;
  double inShard = 0; ///< Of the valid ones.
  bool inShardIsEstimate = false;
  std::size_t tried = 0;
  std::size_t reused = 0;                 ///< Of those, the ones that the database answered.
  std::map<Status, std::size_t> statuses; ///< Adds up to `tried`.
  std::optional<TrialReport> best;
  std::vector<Trial> ties;
  std::optional<TrialReport> defaultTrial;
  std::optional<Trial> defaultOriginal; ///< The same, unless the default is a duplicate.
  std::vector<ReasonGroup> reasons;     ///< The commonest first.
  std::size_t passed = 0;               ///< Distinct kernels.
  StrategyKind strategy = StrategyKind::Auto;
  std::vector<WarmStartSource> warmStart;
  bool isCheck = false;
  std::vector<TrialReport> verdicts; ///< In a check, every trial.
  bool interrupted = false;
  /// A sentence for each fault that the test data could not be shown to expose.
  std::vector<std::string> gaps;
  std::size_t screened = 0; ///< The timed trials that have not had the full verification.
  std::vector<GroupSummary> groups;
  StopReason stopped = StopReason::Budget;
};

} // namespace tiletune::inline tuner_loop
