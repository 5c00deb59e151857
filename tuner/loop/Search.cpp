#include "tuner/loop/Search.h"

#include "core/Error.h"
#include "core/Interrupt.h"
#include "results/LaunchFacts.h"
#include "tuner/loop/Dispatch.h"
#include "tuner/workers/WorkerSlots.h"

#include <fmt/format.h>

#include <algorithm>

namespace tiletune {

using namespace std::chrono_literals;

TrialLoop::TrialLoop(const LoopParts &parts, const LoopOptions &options,
                     TrialIndex::Counting counting)
    : valid(parts.valid), strategy(parts.strategy), evaluator(parts.evaluator), store(parts.store),
      observer(parts.observer), options(options),
      index(valid, options.retry, options.timeout, counting) {}

Summary TrialLoop::run() {
  bool interrupted = false;
  try {
    resume();
    if (options.streaming)
      TrialStream(*this).run();
    else
      while (runBatch())
        ;
    finish();
  } catch (const Interrupted &) {
    interrupted = true;
  }
  Summary result = summary();
  result.interrupted = interrupted;
  return result;
}

Summary TrialLoop::summary() const {
  Summary result = summarize(index, store.study(), options.defaultConfig);
  result.passed = index.passed();
  result.declared = valid.space().declared();
  result.valid = valid.wholeSize();
  result.validIsEstimate = !valid.wholeIsCounted();
  result.shard = valid.shard();
  result.inShard = valid.size();
  result.inShardIsEstimate = !valid.isCounted();
  return result;
}

bool TrialLoop::isOutOfTime() const {
  const auto *time = std::get_if<Seconds>(&options.budget);
  return time && newTrials() > 0 && now() - start >= *time - reserve(*time);
}

std::size_t TrialLoop::trialsLeft() const {
  const auto *count = std::get_if<std::size_t>(&options.budget);
  return count ? *count - std::min(*count, index.trials().size() + chosen.size()) : SIZE_MAX;
}

RunProgress TrialLoop::progress() const {
  RunProgress result{index.trials().size(), valid.size(), index.bestTime()};
  if (const auto *count = std::get_if<std::size_t>(&options.budget))
    result.total = std::min(result.total, static_cast<double>(*count));
  const Seconds pace = (now() - searchStart) / std::max<std::size_t>(1, newTrials());
  result.left = pace * std::max(0.0, result.total - static_cast<double>(result.done));
  if (const auto *time = std::get_if<Seconds>(&options.budget))
    result.left = std::min(result.left, std::max<Seconds>(0s, *time - (now() - start)));
  return result;
}

void TrialLoop::tell(const std::vector<Config> &configs) {
  std::vector<Observation> observations;
  for (const Config &config : configs) {
    const Trial *trial = index.find(config);
    const Trial original = trial ? index.original(*trial) : Trial();
    observations.push_back(
        {config, original.time ? std::optional(original.median()) : std::nullopt});
  }
  strategy.tell(observations);
}

/// Takes in what earlier runs, and runs beside this one, have stored.
void TrialLoop::absorbStored() {
  const std::vector<Trial> stored = store.trials(newestSeen);
  if (!stored.empty())
    newestSeen = stored.back().id;
  tell(index.absorb(stored));
}

void TrialLoop::resume() {
  absorbStored();
  resumed();
  if (options.defaultConfig)
    queue.push_back(*options.defaultConfig);
  for (Config &config : index.takeRetries())
    queue.push_back(std::move(config));
}

void TrialLoop::prepare() {
  if (std::exchange(isPrepared, true))
    return;
  observer.began("computing the reference");
  const Work work = evaluator.prepare();
  store.describeWork(work.bytes, work.flops, work.floor);
  searchStart = now();
}

std::vector<Config> TrialLoop::choose(std::size_t most) {
  const std::size_t size = std::min(most, trialsLeft());
  std::vector<Config> batch;
  while (batch.size() < size) {
    if (queue.empty())
      std::ranges::move(strategy.ask(size - batch.size()), std::back_inserter(queue));
    if (queue.empty())
      break;
    if (valid.isInShard(queue.front()) && !index.find(queue.front()) &&
        chosen.insert(queue.front()).second)
      batch.push_back(queue.front());
    queue.pop_front();
  }
  return batch;
}

/// Compiling is over before timing starts, so that the two never compete for the CPU.
bool TrialLoop::runBatch() {
  if (trialsLeft() == 0 || isOutOfTime())
    return false;
  evaluator.acquire();
  absorbStored();
  std::vector<Config> batch = choose(options.batchSize);
  if (!batch.empty()) {
    prepare();
    const std::vector<Build> builds = evaluator.build(batch);
    std::size_t done = 0;
    for (; done < batch.size() && !isOutOfTime(); ++done) {
      throwIfInterrupted();
      const Build &build = builds[done];
      const std::optional<Evaluation> known = knownVerdict(build);
      record(batch[done], build, known ? *known : measure(build, index.bestTime()));
    }
    batch.resize(done);
    tell(batch);
    batchEnded();
  }
  evaluator.release();
  return !batch.empty();
}

std::optional<Evaluation> TrialLoop::knownVerdict(const Build &build) const {
  if (const auto *failure = std::get_if<Failure>(&build))
    return Evaluation{*failure};
  const std::string digest = std::get<Kernel>(build).digest();
  if (index.findByKernel(digest))
    return Evaluation{Failure{Status::Duplicate}};
  if (const auto wrong = options.ruledOut.find(digest); wrong != options.ruledOut.end())
    return Evaluation{
        Failure{Status::WrongResult, "check", wrong->second.reason},
        fmt::format("not run: the emulator ruled it out in trial {}", wrong->second.id)};
  return std::nullopt;
}

Evaluation TrialLoop::measure(const Build &build, std::optional<Micros> best) const {
  try {
    return evaluator.measure(std::get<Kernel>(build), best);
  } catch (const RequestLost &lost) {
    return {Failure{Status::Crashed, lostStage, lost.what()}};
  }
}

void TrialLoop::leaveUntried(const Config &config, const Failure &failure) {
  constexpr int mostInARow = 5;
  const std::string text =
      fmt::format("{} is left untried: {}; is the job's limit on memory or time too low for it?",
                  describe(valid.space().bindings(config)), failure.reason);
  if (++lostInARow == mostInARow)
    throw EnvironmentError(
        fmt::format("the workers were lost over {} candidates in a row. {}", mostInARow, text));
  observer.say("warning: " + text);
}

void TrialLoop::record(const Config &config, const Build &build, const Evaluation &verdict) {
  chosen.erase(config);
  if (const auto *lost = std::get_if<Failure>(&verdict.outcome); lost && lost->stage == lostStage) {
    leaveUntried(config, *lost);
    return;
  }
  lostInARow = 0;
  Trial trial{.config = valid.space().bindings(config), .timeout = options.timeout};
  const Kernel *kernel = std::get_if<Kernel>(&build);
  trial.kernel = kernel ? kernel->digest() : "";
  trial.note = verdict.note;
  Measurement samples;
  std::vector<AccessCounts> counts;
  if (const auto *failure = std::get_if<Failure>(&verdict.outcome)) {
    trial.status = failure->status;
    trial.stage = failure->stage;
    trial.reason = failure->reason;
    if (trial.status == Status::Duplicate)
      trial.duplicateOf = index.findByKernel(trial.kernel)->id;
  } else if (const auto *checked = std::get_if<Checked>(&verdict.outcome)) {
    trial.status = Status::Checked;
    trial.coverage = checked->coverage;
    counts = checked->counts;
  } else {
    samples = std::get<Measurement>(verdict.outcome);
    trial.coverage = 1;
  }
  trial.launches = kernel ? dumpLaunchFacts(*kernel, counts) : "";
  trial = store.record(trial, kernel, samples, index.isStale(config));
  stored(trial);
  index.put(trial);
  observer.ended(trial, progress());
}

} // namespace tiletune
