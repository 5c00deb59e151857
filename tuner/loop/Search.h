#pragma once

#include "tuner/loop/TuningLoop.h"

#include <deque>

namespace tiletune {

/// Asks a strategy for candidates, and evaluates and stores them until the budget or the space is
/// spent. What tuning or checking adds to that comes in through the virtual functions.
class TrialLoop {
public:
  TrialLoop(const LoopParts &parts, const LoopOptions &options, TrialIndex::Counting counting);
  virtual ~TrialLoop() = default;

  Summary run();

protected:
  /// The stored trials have been taken in.
  virtual void resumed() {}
  virtual void stored(const Trial & /*trial*/) {}
  virtual void batchEnded() {}
  virtual void finish() {}
  /// The part of a time budget that `finish` needs.
  virtual Seconds reserve(Seconds /*budget*/) const { return {}; }
  virtual RunProgress progress() const;
  virtual Summary summary() const;

  /// Waiting for another run's turn to end is not charged.
  Seconds now() const { return options.clock() - evaluator.waited(); }
  bool isOutOfTime() const;
  void prepare();
  /// Any thread may call it.
  Evaluation measure(const Build &build, std::optional<Micros> best) const;

  const ValidSet &valid;
  Strategy &strategy;
  Evaluator &evaluator;
  StudyStore &store;
  Observer &observer;
  const LoopOptions &options;
  TrialIndex index;
  Seconds start = now();
  Seconds searchStart = start; ///< When the reference was ready.

private:
  friend class TrialStream;

  std::size_t runners() const { return std::max<std::size_t>(1, evaluator.runners()); }
  std::size_t newTrials() const { return index.trials().size() - index.reused(); }
  std::size_t trialsLeft() const;
  void tell(const std::vector<Config> &configs);
  void absorbStored();
  void resume();
  std::vector<Config> choose(std::size_t most);
  bool runBatch();
  /// Nothing if the kernel has to be run.
  std::optional<Evaluation> knownVerdict(const Build &build) const;
  void leaveUntried(const Config &config, const Failure &failure);
  void record(const Config &config, const Build &build, const Evaluation &verdict);

  std::deque<Config> queue; ///< What goes before the strategy's next choice.
  std::set<Config> chosen;  ///< And not yet recorded.
  int lostInARow = 0;
  RowId newestSeen = 0;
  bool isPrepared = false;
};

} // namespace tiletune
