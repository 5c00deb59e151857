#pragma once

#include "tuner/loop/Search.h"

namespace tiletune::inline tuner_loop {

/// The candidates of a large problem are only screened. This gives the full verification to those
/// that may win, and keeps its cost to a small share of the run.
class FullVerification {
public:
  FullVerification(const LoopParts &parts, const LoopOptions &options, Search &search)
      : evaluator(parts.evaluator), store(parts.store), events(parts.events), options(options),
        search(search) {}

  /// While tuning, verifies the fastest trial if that is worth its cost now, so that a run which is
  /// cut short has a good winner.
  void reviewLeader();
  /// In a check, verifies the trials that tuning only screened, for as long as the budget lasts.
  void verifyScreened();
  /// Stores the trial as fully verified, or as failed. If a worker is lost, the trial is left as it
  /// is, and is no longer eligible.
  void verify(const Trial &trial);
  /// Whether a trial is verified or `verify` can be tried on it: it is one of this run's, and no
  /// worker was lost over it.
  bool isEligible(const Trial &trial) const;

private:
  bool isWorthVerifying(const Trial &leader) const;

  Evaluator &evaluator;
  StudyStore &store;
  EventSink &events;
  const LoopOptions &options;
  Search &search;
  Seconds spent{};
  std::size_t attempts = 0;
  bool screeningMissedFault = false;
  std::set<RowId> lost;
};

} // namespace tiletune::inline tuner_loop
