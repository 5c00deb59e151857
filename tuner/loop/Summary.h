#pragma once

#include "tuner/loop/TrialIndex.h"

namespace tiletune {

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
  std::size_t reused = 0;
  std::map<Status, std::size_t> statuses; ///< Adds up to `tried`.
  std::optional<Trial> best;
  std::vector<Trial> ties;
  std::optional<Trial> defaultTrial;
  std::optional<Trial> defaultOriginal; ///< The same, unless the default is a duplicate.
  std::vector<ReasonGroup> reasons;     ///< The commonest first.
  std::size_t passed = 0;               ///< Distinct kernels.
  std::string strategy;
  std::vector<WarmStartSource> sources;
  bool isCheck = false;
  std::vector<Trial> verdicts; ///< In a check, every trial.
  bool interrupted = false;
};

/// Fills in all but the sizes of the space.
Summary summarize(const TrialIndex &index, Study study, const std::optional<Config> &defaultConfig);

/// The first line of `message` without its numbers, by which like messages are grouped. A place
/// such as file:12:5 is kept.
std::string gistOf(std::string_view message);

} // namespace tiletune
