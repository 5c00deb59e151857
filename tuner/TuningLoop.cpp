#include "tuner/TuningLoop.h"

#include "core/Interrupt.h"
#include "results/LaunchFacts.h"
#include "tuner/Finals.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>

namespace tiletune {
namespace {

using namespace std::chrono_literals;

class TuningLoop {
public:
  TuningLoop(const ValidSet &valid, Strategy &strategy, Evaluator &evaluator, StudyStore &store,
             Observer &observer, const LoopOptions &options)
      : valid(valid), strategy(strategy), evaluator(evaluator), store(store), observer(observer),
        options(options), ledger(valid.space(), options.retry, options.timeout, options.checkOnly) {
  }

  Summary run() {
    bool interrupted = false;
    try {
      resume();
      while (runBatch())
        ;
      finish();
    } catch (const Interrupted &) {
      interrupted = true;
    }
    Summary summary = summarize(ledger, store.study(), options.defaultConfig);
    if (options.checkOnly) {
      summary.best.reset();
      summary.ties.clear();
      for (const auto &[config, trial] : ledger.trials())
        summary.verdicts.push_back(trial);
      std::ranges::sort(summary.verdicts, {}, &Trial::id);
    }
    summary.isCheck = options.checkOnly;
    summary.passed = ledger.passed();
    summary.declared = valid.space().declared();
    summary.valid = valid.size();
    summary.validIsEstimate = !valid.isCounted();
    summary.interrupted = interrupted;
    return summary;
  }

private:
  /// Waiting for another run's turn to end is not charged.
  Seconds now() const { return options.clock() - evaluator.waited(); }
  std::size_t newTrials() const { return ledger.trials().size() - ledger.reused(); }

  Seconds finalsAllowance() const {
    const auto *time = std::get_if<Seconds>(&options.budget);
    return std::min<Seconds>(time ? 0.1 * *time : 0.25 * (now() - start), 6s);
  }

  bool isOutOfTime() const {
    const auto *time = std::get_if<Seconds>(&options.budget);
    if (!time || newTrials() == 0)
      return false;
    // However slow a kernel is, the finals run each of about seven at least ten times.
    const Seconds finals =
        std::max<Seconds>(1.3 * finalsAllowance(), 70 * ledger.bestTime().value_or(0s));
    return now() - start >= *time - (options.checkOnly ? 0s : std::min(finals, *time / 2));
  }

  std::size_t trialsLeft() const {
    const auto *count = std::get_if<std::size_t>(&options.budget);
    return count ? *count - std::min(*count, ledger.trials().size()) : options.batchSize;
  }

  Standing standing() const {
    Standing result{ledger.trials().size(), valid.size(), ledger.bestTime()};
    if (const auto *count = std::get_if<std::size_t>(&options.budget))
      result.total = std::min(result.total, static_cast<double>(*count));
    if (options.checkOnly)
      result.passed = ledger.passed();
    const Seconds pace = (now() - searchStart) / std::max<std::size_t>(1, newTrials());
    result.left = pace * std::max(0.0, result.total - static_cast<double>(result.done));
    if (const auto *time = std::get_if<Seconds>(&options.budget))
      result.left = std::min(result.left, std::max<Seconds>(0s, *time - (now() - start)));
    return result;
  }

  void tell(const std::vector<Config> &configs) {
    std::vector<Observation> observations;
    for (const Config &config : configs) {
      const Trial *trial = ledger.find(config);
      const Trial original = trial ? ledger.original(*trial) : Trial();
      observations.push_back(
          {config, original.time ? std::optional(original.median()) : std::nullopt});
    }
    strategy.tell(observations);
  }

  /// Takes in what earlier runs, and runs beside this one, have stored.
  void absorbStored() {
    const std::vector<Trial> stored = store.trials(newestSeen);
    if (!stored.empty())
      newestSeen = stored.back().id;
    tell(ledger.absorb(stored));
  }

  /// A version of the space that never gets as far as a trial does not displace the one before.
  void makeCurrent() {
    if (!options.checkOnly && !std::exchange(isCurrent, true))
      needsFinals |= store.makeCurrent(options.inSpace);
  }

  void resume() {
    absorbStored();
    if (!ledger.trials().empty())
      makeCurrent();
    if (const RowId winner = store.study().winner; winner != 0 && store.trial(winner).finals != 0)
      incumbent = winner;
    if (options.defaultConfig)
      queue.push_back(*options.defaultConfig);
    for (Config &config : ledger.takeRetries())
      queue.push_back(std::move(config));
  }

  void prepare() {
    if (std::exchange(isPrepared, true))
      return;
    observer.began("computing the reference");
    const Work work = evaluator.prepare();
    store.describeWork(work.bytes, work.flops, work.floor);
    searchStart = lastControl = now();
  }

  std::vector<Config> chooseBatch() {
    const std::size_t size = std::min(options.batchSize, trialsLeft());
    std::vector<Config> batch;
    while (batch.size() < size) {
      if (queue.empty())
        std::ranges::move(strategy.ask(size - batch.size()), std::back_inserter(queue));
      if (queue.empty())
        break;
      if (!ledger.find(queue.front()) && std::ranges::find(batch, queue.front()) == batch.end())
        batch.push_back(queue.front());
      queue.pop_front();
    }
    return batch;
  }

  /// Compiling is over before timing starts, so that the two never compete for the CPU.
  bool runBatch() {
    if (trialsLeft() == 0 || isOutOfTime())
      return false;
    evaluator.acquire();
    absorbStored();
    std::vector<Config> batch = chooseBatch();
    if (!batch.empty()) {
      prepare();
      const std::vector<Build> builds = evaluator.build(batch);
      std::size_t done = 0;
      for (; done < batch.size() && !isOutOfTime(); ++done)
        evaluate(batch[done], builds[done]);
      batch.resize(done);
      tell(batch);
      watchForDrift();
    }
    evaluator.release();
    return !batch.empty();
  }

  void evaluate(const Config &config, const Build &build) {
    throwIfInterrupted();
    Trial trial{.config = valid.space().bindings(config), .timeout = options.timeout};
    const Kernel *kernel = std::get_if<Kernel>(&build);
    trial.kernel = kernel ? kernel->digest() : "";
    Verdict verdict;
    if (!kernel) {
      verdict.outcome = std::get<Failure>(build);
    } else if (const Trial *original = ledger.findByKernel(trial.kernel)) {
      verdict.outcome = Failure{Status::Duplicate};
      trial.duplicateOf = original->id;
    } else if (const auto wrong = options.ruledOut.find(trial.kernel);
               wrong != options.ruledOut.end()) {
      verdict = {Failure{Status::WrongResult, "check", wrong->second.reason},
                 fmt::format("not run: the emulator ruled it out in trial {}", wrong->second.id)};
    } else {
      verdict = evaluator.measure(*kernel, ledger.bestTime());
    }
    trial.note = verdict.note;
    Measurement samples;
    std::vector<AccessCounts> counts;
    if (const auto *failure = std::get_if<Failure>(&verdict.outcome)) {
      trial.status = failure->status;
      trial.stage = failure->stage;
      trial.reason = failure->reason;
    } else if (const auto *checked = std::get_if<Checked>(&verdict.outcome)) {
      trial.status = Status::Checked;
      trial.coverage = checked->coverage;
      counts = checked->counts;
    } else {
      samples = std::get<Measurement>(verdict.outcome);
      trial.coverage = 1;
      needsFinals = true;
    }
    trial.launches = kernel ? dumpLaunchFacts(*kernel, counts) : "";
    trial = store.record(trial, kernel, samples, ledger.isStale(config));
    makeCurrent();
    ledger.put(trial);
    observer.ended(trial, standing());
  }

  /// Times one kernel again now and then. If its time has moved, the others' are not comparable.
  void watchForDrift() {
    if (options.checkOnly || now() - lastControl < 10s || hasDrifted || isOutOfTime())
      return;
    if (!control.time) {
      const std::vector<const Trial *> ranked = ledger.ranked();
      if (ranked.empty())
        return;
      control = *ranked[0];
    }
    const Outcome outcome = evaluator.measure(store.kernel(control.kernel), std::nullopt).outcome;
    lastControl = now();
    if (const auto *failure = std::get_if<Failure>(&outcome)) {
      control = demote(control, *failure, ledger, store);
      observer.ended(control, standing());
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

  void finish() {
    const Summary before = summarize(ledger, store.study(), options.defaultConfig);
    const Trial usual = before.defaultOriginal.value_or(Trial());
    if (options.checkOnly || !before.best ||
        (!needsFinals && before.best->finals != 0 &&
         (!usual.time || usual.finals == before.best->finals)))
      return;
    evaluator.acquire();
    prepare();
    observer.began("retiming the finalists");
    const double affordable = std::max(2.0, 2 * finalsAllowance() / (6 * before.best->median()));
    holdFinals({static_cast<std::size_t>(std::min(hasDrifted ? 10.0 : 5.0, affordable)), usual.id,
                incumbent, finalsAllowance(), options.seed},
               ledger, store, evaluator,
               [&](const Trial &trial) { observer.ended(trial, standing()); });
    evaluator.release();
  }

  const ValidSet &valid;
  Strategy &strategy;
  Evaluator &evaluator;
  StudyStore &store;
  Observer &observer;
  const LoopOptions &options;
  Ledger ledger;
  std::deque<Config> queue; ///< What goes before the strategy's next choice.

  Seconds start = now();
  Seconds searchStart = start;
  Seconds lastControl = start;
  Trial control;
  RowId newestSeen = 0;
  RowId incumbent = 0;
  bool isCurrent = false;
  bool isPrepared = false;
  bool needsFinals = false;
  bool hasDrifted = false;
};

} // namespace

Summary tuneProblem(const ValidSet &valid, Strategy &strategy, Evaluator &evaluator,
                    StudyStore &store, Observer &observer, const LoopOptions &options) {
  return TuningLoop(valid, strategy, evaluator, store, observer, options).run();
}

} // namespace tiletune
