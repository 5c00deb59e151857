#pragma once

#include "tuner/loop/EarlierResults.h"
#include "tuner/loop/LimitTracker.h"
#include "tuner/loop/TrialIndex.h"

#include <deque>

namespace tiletune::inline tuner_loop {

/// The state of one problem's search: it chooses candidates within the budget, and stores what
/// becomes of them. Dispatch.h compiles and measures them. Only one thread may use it.
class Search {
public:
  Search(const LoopParts &parts, const LoopOptions &options);

  /// Takes in the stored trials, and queues the default and those that are due for another try.
  void resume();
  /// Where the space's files or the compiler have changed, goes through the configurations of the
  /// study before, for as long as they still compile to the same code.
  void carryOver();
  /// Takes in what runs beside this one have stored.
  void absorbStored();

  /// At most `most` candidates; none once the budget or the space is spent.
  std::vector<Config> choose(std::size_t most);
  /// Until it is picked, a compiled candidate does not count toward the budget.
  void holdBack(const Config &config) { chosen.erase(config); }
  /// As in Strategy::pick, with all results so far.
  std::optional<std::size_t> pick(std::span<const ReadyCandidate> ready, bool must);
  /// Computes the reference, unless that has been done.
  void prepare();
  /// Stores the trial and returns true, unless `build` is a kernel that has to be run.
  bool recordIfKnown(const Config &config, const Build &build);
  void record(const Config &config, const Kernel &kernel, const Evaluation &evaluation);
  /// Stores the failure of a trial that had passed.
  void demote(Trial trial, const Failure &failure,
              const std::string &note = "it had passed once, and failed when it was run again");
  /// Stores that a trial which was only screened has passed the full verification.
  void promote(Trial trial, const std::string &note);
  /// Keeps this much of a time budget for the full verification of the finalists.
  void reserveForVerification(Seconds time) { verificationReserve = time; }
  /// Gives the strategy the results that have been stored since the last call.
  void tell();

  TrialIndex &trials() { return index; }
  const TrialIndex &trials() const { return index; }
  const EarlierResults &earlierResults() const { return earlier; }
  std::size_t reused() const { return index.reused() + carriedOver; }
  /// Whether a time has joined the study that has not met the finalists.
  bool hasNewTimes() const { return anyNewTime; }

  /// The time that the budget has been charged: waiting for another run or in a queue is not.
  Seconds elapsed() const { return options.clock() - evaluator.waited() - start; }
  Seconds sincePrepared() const { return elapsed() - preparedAt; }
  /// For timing the finalists.
  Seconds finalsAllowance() const;
  /// Whether the search has to stop, to leave room for the finals.
  bool isOutOfTime() const;
  bool isPastBudget() const;
  /// Whether no more candidates are to be timed: the time is up, or an automatic budget ends.
  bool mustStop();
  /// Once the search has ended.
  StopReason stopReason() const;
  /// After the finals, with the winner's time.
  void reviewLimits(Micros time) { limits.review(time); }
  std::size_t trialsLeft() const;

private:
  std::size_t newTrials() const { return index.trials().size() - index.reused(); }
  RunProgress progress() const;
  void makeCurrent();
  Trial startTrial(const Config &config, const Kernel *kernel) const;
  void finishTrial(const Config &config, const Trial &stored);
  void recordFailure(const Config &config, const Kernel *kernel, const Failure &failure,
                     const std::string &note = "");
  void leaveUntried(const Config &config, const Lost &lost);
  /// Returns whether all of `trials` still have the same code.
  bool carryOver(std::span<const std::pair<Config, Trial>> trials);

  const ValidSet &valid;
  Strategy &strategy;
  Evaluator &evaluator;
  StudyStore &store;
  EventSink &events;
  const LoopOptions &options;
  TrialIndex index;
  EarlierResults earlier{store};
  LimitTracker limits{evaluator, store};
  std::optional<StopReason> automaticStop;
  std::map<std::string, Trial> ruledOut;
  Seconds start = options.clock() - evaluator.waited();
  Seconds preparedAt{};
  Seconds verificationReserve{};
  std::vector<std::string> gaps;

  std::deque<Config> queue;   ///< What goes before the strategy's next choice.
  std::set<Config> chosen;    ///< And not yet recorded.
  std::vector<Config> untold; ///< Recorded, and not yet known to the strategy.
  std::size_t carriedOver = 0;
  int lostInARow = 0;
  RowId newestSeen = 0;
  bool isPrepared = false;
  bool isCurrent = false;
  bool anyNewTime = false;
};

} // namespace tiletune::inline tuner_loop
