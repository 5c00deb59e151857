#include "tuner/loop/TuningLoop.h"

#include "tuner/loop/Finals.h"
#include "tuner/loop/Search.h"
#include "tuner/workers/WorkerSlots.h"

#include <fmt/format.h>

#include <algorithm>

namespace tiletune {
namespace {

using namespace std::chrono_literals;

/// Adds what makes times trustworthy: a watch for drift, and the finals.
class TuningLoop final : public TrialLoop {
public:
  TuningLoop(const LoopParts &parts, const LoopOptions &options)
      : TrialLoop(parts, options, TrialIndex::Counting::Timed) {}

private:
  Seconds finalsAllowance() const {
    const auto *time = std::get_if<Seconds>(&options.budget);
    return std::min<Seconds>(time ? 0.1 * *time : 0.25 * (now() - start), 6s);
  }

  Seconds reserve(Seconds budget) const override {
    // However slow a kernel is, the finals run each of about seven at least ten times.
    const Seconds finals =
        std::max<Seconds>(1.3 * finalsAllowance(), 70 * index.bestTime().value_or(0s));
    return std::min(finals, budget / 2);
  }

  /// A version of the space that never gets as far as a trial does not displace the one before.
  void makeCurrent() {
    if (!std::exchange(isCurrent, true))
      needsFinals |= store.makeCurrent(options.inSpace);
  }

  void resumed() override {
    if (!index.trials().empty())
      makeCurrent();
    if (const RowId winner = store.study().winner; winner != 0 && store.trial(winner).finals != 0)
      incumbent = winner;
    // The winner of a merge has not met its rivals, and so has no title to keep.
    if (store.awaitsFinals()) {
      needsFinals = true;
      incumbent = 0;
    }
  }

  void stored(const Trial &trial) override {
    needsFinals |= trial.time.has_value();
    makeCurrent();
  }

  /// Times one kernel again now and then. If its time has moved, the others' are not comparable.
  void batchEnded() override {
    if (now() - std::max(searchStart, lastControl) < 10s || hasDrifted || isOutOfTime())
      return;
    if (!control.time) {
      const std::vector<const Trial *> ranked = index.ranked();
      if (ranked.empty())
        return;
      control = *ranked[0];
    }
    const Outcome outcome = measure(store.kernel(control.kernel), std::nullopt).outcome;
    lastControl = now();
    if (const auto *failure = std::get_if<Failure>(&outcome)) {
      // A stalled machine or a lost runner says nothing against a kernel that has passed.
      if (failure->status == Status::TimedOut || failure->stage == lostStage)
        return;
      control = demote(control, *failure, index, store);
      observer.ended(control, progress());
      return;
    }
    store.recordControl(control.id, std::get<Measurement>(outcome));
    const Trial again{.time = estimate(std::get<Measurement>(outcome).samples)};
    const double change = (again.median() / control.median()) - 1;
    hasDrifted =
        std::abs(change) > 0.15 && (again.clearlyBeats(control) || control.clearlyBeats(again));
    if (hasDrifted)
      observer.warn(
          fmt::format("the machine's speed is drifting: the time of trial {} has moved by "
                      "{:+.0f}%, so more finalists will be retimed",
                      control.id, 100 * change));
  }

  void finish() override {
    const Summary before = summarize(index, store.study(), options.defaultConfig);
    const Trial usual = before.defaultOriginal.value_or(Trial());
    if (usual.id != 0)
      store.setDefault(usual.id);
    if (!before.best || (!needsFinals && before.best->finals != 0 &&
                         (!usual.time || usual.finals == before.best->finals)))
      return;
    evaluator.acquire();
    prepare();
    observer.began("retiming the finalists");
    const double affordable = std::max(2.0, 2 * finalsAllowance() / (6 * before.best->median()));
    holdFinals({static_cast<std::size_t>(std::min(hasDrifted ? 10.0 : 5.0, affordable)), usual.id,
                incumbent, finalsAllowance(), options.seed},
               index, store, evaluator,
               [&](const Trial &trial) { observer.ended(trial, progress()); });
    evaluator.release();
  }

  Seconds lastControl = start;
  Trial control;
  RowId incumbent = 0;
  bool isCurrent = false;
  bool needsFinals = false;
  bool hasDrifted = false;
};

/// Reports every verdict, and no winner.
class CheckingLoop final : public TrialLoop {
public:
  CheckingLoop(const LoopParts &parts, const LoopOptions &options)
      : TrialLoop(parts, options, TrialIndex::Counting::CheckedToo) {}

private:
  RunProgress progress() const override {
    RunProgress result = TrialLoop::progress();
    result.passed = index.passed();
    return result;
  }

  Summary summary() const override {
    Summary result = TrialLoop::summary();
    result.isCheck = true;
    result.best.reset();
    result.ties.clear();
    for (const auto &[config, trial] : index.trials())
      result.verdicts.push_back(trial);
    std::ranges::sort(result.verdicts, {}, &Trial::id);
    return result;
  }
};

} // namespace

Summary tuneProblem(const LoopParts &parts, const LoopOptions &options) {
  return TuningLoop(parts, options).run();
}

Summary checkProblem(const LoopParts &parts, const LoopOptions &options) {
  return CheckingLoop(parts, options).run();
}

} // namespace tiletune
