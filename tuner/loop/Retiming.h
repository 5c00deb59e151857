#pragma once

#include "tuner/loop/FullVerification.h"

namespace tiletune::inline tuner_loop {

/// What makes the times of a search comparable: a check for drift while it runs, and the finals at
/// its end. It does nothing unless the mode is Tune.
class Retiming {
public:
  /// Comes after `search.resume`.
  Retiming(const LoopParts &parts, const LoopOptions &options, Search &search,
           FullVerification &verification);

  /// Times one kernel again now and then. If its time has moved, the others' are not comparable.
  void checkDrift();
  /// Holds the finals, if they are due.
  void finish();

private:
  bool isOpenChallenge(const Trial &trial, const Trial &winner);
  bool areFinalsCurrent(const Trial &usual);
  bool adoptEarlierFinals(const Trial &usual);

  Evaluator &evaluator;
  StudyStore &store;
  EventSink &events;
  const LoopOptions &options;
  Search &search;
  FullVerification &verification;
  RowId incumbent = 0;
  bool followsMerge = false;
  Trial control;
  Seconds lastControl{};
  bool hasDrifted = false;
};

} // namespace tiletune::inline tuner_loop
