#pragma once

// The lowest screening time is the lucky one of many, and the machine's speed may have changed
// since. So the winner is chosen among a few kernels that are timed again, interleaved.

#include "tuner/loop/FullVerification.h"

namespace tiletune::inline tuner_loop {

struct FinalsPlan {
  std::size_t places = 5; ///< For the fastest trials.
  /// Where more trials than `places` could still be the best, up to this many are first retimed.
  std::size_t semifinalPlaces = 0;
  RowId defaultTrial = 0;
  /// The winner of earlier finals. It stays the winner unless it is clearly beaten, or is slower
  /// than the default.
  RowId incumbent = 0;
  Seconds allowance{};
  std::uint64_t seed = 0;
};

/// Gives the finalists the full verification, retimes them, and stores their times and the winner.
/// One that now fails is stored as failed, and the next takes its place. One that times out is
/// tried again, and a second timeout throws EnvironmentError.
void holdFinals(const FinalsPlan &plan, Search &search, FullVerification &verification,
                StudyStore &store, Evaluator &evaluator);

/// The study's winner if it is in the index, else the best that is. Null if no trial with a time
/// has had the full verification.
const Trial *findBest(const TrialIndex &index, RowId winner);

/// The verified trials timed beside `best` that neither beat it nor lose to it clearly, fastest
/// first.
std::vector<Trial> findTies(const TrialIndex &index, const Trial &best);

} // namespace tiletune::inline tuner_loop
