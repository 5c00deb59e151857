#include "tuner/loop/Search.h"

#include "core/Error.h"
#include "results/LaunchFacts.h"
#include "results/Metrics.h"
#include "results/Verification.h"
#include "tuner/loop/StoppingRule.h"

#include <fmt/format.h>

#include <algorithm>

namespace tiletune::inline tuner_loop {
namespace {

TrialIndex::Counting countingFor(const LoopOptions &options) {
  using enum TrialIndex::Counting;
  if (options.mode != LoopMode::Check)
    return Timed;
  return options.allBlocks ? WhollyCheckedToo : CheckedToo;
}

} // namespace

using namespace std::chrono_literals;

Search::Search(const LoopParts &parts, const LoopOptions &options)
    : valid(parts.valid), strategy(parts.strategy), evaluator(parts.evaluator), store(parts.store),
      events(parts.events), options(options),
      index(valid, options.retry, options.timeout, countingFor(options)) {}

Seconds Search::finalsAllowance() const {
  const auto *time = std::get_if<Seconds>(&options.budget);
  const Seconds whole = std::min<Seconds>(time ? 0.1 * *time : 0.25 * elapsed(), 6s);
  // The finalists' verification takes up to a third of it, and the rest from the search.
  return whole - std::min(verificationReserve, whole / 3);
}

bool Search::isOutOfTime() const {
  const auto *time = std::get_if<Seconds>(&options.budget);
  if (!time || newTrials() == 0)
    return false;
  // However slow a kernel is, the finals run each of about seven at least ten times.
  const Seconds finals =
      verificationReserve +
      std::max<Seconds>(1.3 * finalsAllowance(), 70 * index.bestTime().value_or(0s));
  return elapsed() >= *time - (options.mode == LoopMode::Tune ? std::min(finals, *time / 2) : 0s);
}

bool Search::isPastBudget() const {
  const auto *time = std::get_if<Seconds>(&options.budget);
  return time && elapsed() >= *time;
}

bool Search::mustStop() {
  const auto *budget = std::get_if<AutoBudget>(&options.budget);
  // The starting configurations, and the trials that are due again, come first.
  const auto isUntried = [&](const Config &config) {
    return valid.isInShard(config) && !index.find(config);
  };
  if (!budget || automaticStop || std::ranges::any_of(queue, isUntried))
    return automaticStop || isOutOfTime();
  if (const std::vector<const Trial *> verified = index.rankedVerified(); !verified.empty()) {
    limits.review(verified[0]->median());
    if (limits.roofline().shareAt(verified[0]->median()) >= shareThatIsEnough)
      automaticStop = StopReason::AtLimit;
  }
  if (!automaticStop && trialsToConverge(index, valid.size(), *budget) == 0)
    automaticStop = StopReason::Converged;
  return automaticStop.has_value();
}

StopReason Search::stopReason() const {
  if (automaticStop)
    return *automaticStop;
  const bool isExhausted = std::holds_alternative<AutoBudget>(options.budget) ||
                           static_cast<double>(index.trials().size()) >= valid.size();
  return isExhausted ? StopReason::Exhausted : StopReason::Budget;
}

std::size_t Search::trialsLeft() const {
  const auto *count = std::get_if<std::size_t>(&options.budget);
  return count ? *count - std::min(*count, index.trials().size() + chosen.size()) : SIZE_MAX;
}

RunProgress Search::progress() const {
  RunProgress result{index.trials().size(), valid.size(), index.bestTime()};
  if (const auto *count = std::get_if<std::size_t>(&options.budget))
    result.total = std::min(result.total, static_cast<double>(*count));
  const Seconds pace = sincePrepared() / std::max<std::size_t>(1, newTrials());
  result.left = pace * std::max(0.0, result.total - static_cast<double>(result.done));
  if (const auto *time = std::get_if<Seconds>(&options.budget))
    result.left = std::min(result.left, std::max<Seconds>(0s, *time - elapsed()));
  if (const auto *automatic = std::get_if<AutoBudget>(&options.budget))
    result.left = std::min(result.left, pace * trialsToConverge(index, valid.size(), *automatic));
  if (options.mode == LoopMode::Check)
    result.passed = index.passed();
  return result;
}

void Search::tell() {
  std::vector<Observation> observations;
  for (const Config &config : std::exchange(untold, {})) {
    const Trial original = index.original(*index.find(config));
    observations.push_back({config, original.time ? std::optional(original.median()) : std::nullopt,
                            parseMetrics(original.metrics)});
  }
  strategy.tell(observations);
}

void Search::absorbStored() {
  const std::vector<Trial> stored = store.trials(newestSeen);
  if (!stored.empty())
    newestSeen = stored.back().id;
  std::ranges::move(index.absorb(stored), std::back_inserter(untold));
  tell();
}

/// A version of the space that never gets as far as a trial does not displace the one before.
void Search::makeCurrent() {
  if (options.mode != LoopMode::Tune || std::exchange(isCurrent, true))
    return;
  anyNewTime |= store.makeCurrent(options.inSpace);
}

void Search::resume() {
  absorbStored();
  if (!index.trials().empty())
    makeCurrent();
  if (options.defaultConfig)
    queue.push_back(*options.defaultConfig);
  queue.insert(queue.end(), options.otherStarts.begin(), options.otherStarts.end());
  for (Config &config : index.takeRetries())
    queue.push_back(std::move(config));
}

void Search::prepare() {
  if (std::exchange(isPrepared, true))
    return;
  events.emit(PhaseEvent{"computing the reference"});
  const Work work = evaluator.prepare();
  const std::string key = measurementKeyOf(options.deviceDigest, work.referenceDigest);
  store.describeWork(work.bytes, work.flops, work.floor, key);
  if (options.mode == LoopMode::Tune)
    limits.prepare(work);
  gaps = work.gaps;
  for (const std::string &gap : gaps)
    events.warnUnlessRepeated(describeGap(gap));
  earlier.load(key);
  if (options.findRuledOut)
    ruledOut = options.findRuledOut(work.referenceDigest);
  preparedAt = elapsed();
}

void Search::carryOver() {
  if (trialsLeft() == 0 || !earlier.mayHaveAny() ||
      static_cast<double>(index.trials().size()) >= valid.size())
    return;
  evaluator.acquire();
  prepare();
  std::vector<std::pair<Config, Trial>> trials;
  for (const Trial &trial : earlier.latestTrials()) {
    const std::optional<Config> config = index.configOf(trial);
    if (!config || index.find(*config) || index.isStale(*config))
      continue;
    if (index.isCurrent(trial))
      trials.emplace_back(*config, trial);
    else if (trial.status != Status::Checked && trial.status != Status::Duplicate)
      queue.push_back(*config);
  }
  // The budget may end before the list does, so the trials that matter most come first.
  std::ranges::sort(trials, {}, [&](const auto &entry) {
    const auto &[config, trial] = entry;
    return std::tuple(config != options.defaultConfig, trial.id != earlier.latestStudy().winner,
                      !trial.time, -trial.finals, trial.time ? trial.median() : Micros(), trial.id);
  });
  const std::optional<Config> &usual = options.defaultConfig;
  const bool defaultMustRun = usual && valid.isInShard(*usual) && !index.find(*usual) &&
                              (trials.empty() || trials[0].first != *usual);
  std::span rest =
      std::span(trials).first(std::min(trials.size(), trialsLeft() - (defaultMustRun ? 1 : 0)));
  // The first comes alone, since most edits change every kernel.
  for (std::size_t size = 1; !rest.empty() && !isOutOfTime(); size = options.batchSize) {
    size = std::min(size, rest.size());
    if (!carryOver(rest.first(size)))
      break;
    rest = rest.subspan(size);
  }
  tell();
  evaluator.release();
}

bool Search::carryOver(std::span<const std::pair<Config, Trial>> trials) {
  std::vector<Config> configs;
  for (const auto &[config, trial] : trials)
    configs.push_back(config);
  const std::vector<Build> builds = evaluator.build(configs);
  bool allSame = true;
  for (std::size_t i = 0; i < builds.size(); ++i) {
    const auto *kernel = std::get_if<Kernel>(&builds[i]);
    allSame &= (kernel ? kernel->digest() : "") == trials[i].second.kernel &&
               recordIfKnown(configs[i], builds[i]);
  }
  return allSame;
}

std::vector<Config> Search::choose(std::size_t most) {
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

std::optional<std::size_t> Search::pick(std::span<const ReadyCandidate> ready, bool must) {
  tell();
  const std::optional<std::size_t> picked = strategy.pick(ready, must);
  if (picked && !index.find(ready[*picked].config))
    chosen.insert(ready[*picked].config);
  return picked;
}

bool Search::recordIfKnown(const Config &config, const Build &build) {
  if (const auto *lost = std::get_if<Lost>(&build)) {
    leaveUntried(config, *lost);
    return true;
  }
  if (const auto *failure = std::get_if<Failure>(&build)) {
    recordFailure(config, nullptr, *failure);
    return true;
  }
  const auto &kernel = std::get<Kernel>(build);
  Trial trial = startTrial(config, &kernel);
  if (const Trial *original = index.findByKernel(trial.kernel)) {
    trial.status = Status::Duplicate;
    trial.duplicateOf = original->id;
    finishTrial(config, store.record(trial, &kernel, {}, index.isStale(config)));
  } else if (const auto wrong = ruledOut.find(trial.kernel); wrong != ruledOut.end()) {
    recordFailure(config, &kernel, {Status::WrongResult, "check", wrong->second.reason},
                  fmt::format("not run: the emulator ruled it out in trial {}", wrong->second.id));
  } else if (const Trial *same = earlier.findByKernel(trial.kernel);
             same && index.isCurrent(*same) && !index.isStale(config)) {
    ++carriedOver;
    finishTrial(config, store.recordCopy(*same, trial.config, kernel));
  } else {
    return false;
  }
  return true;
}

void Search::record(const Config &config, const Kernel &kernel, const Evaluation &evaluation) {
  if (const auto *lost = std::get_if<Lost>(&evaluation.outcome)) {
    leaveUntried(config, *lost);
    return;
  }
  if (const auto *failure = std::get_if<Failure>(&evaluation.outcome)) {
    // A candidate that the emulator cannot run stays chosen, so it still counts toward the budget.
    if (failure->stage == emulatorGapStage)
      events.warn(fmt::format("{} is left untried: {}", describe(valid.space().bindings(config)),
                              failure->reason));
    else
      recordFailure(config, &kernel, *failure, evaluation.note);
    return;
  }
  Trial trial = startTrial(config, &kernel);
  trial.note = evaluation.note;
  trial.coverage = trial.blocksRun = 1;
  trial.verification = evaluation.isScreened ? Verification::Screened : Verification::Full;
  trial.gaps = gaps;
  Measurement samples;
  if (const auto *checked = std::get_if<Checked>(&evaluation.outcome)) {
    trial.status = Status::Checked;
    trial.coverage = checked->coverage;
    trial.blocksRun = checked->blocksRun;
    trial.launches = dumpLaunchFacts(kernel, checked->counts);
  } else {
    samples = std::get<Measurement>(evaluation.outcome);
  }
  finishTrial(config, store.record(trial, &kernel, samples, index.isStale(config)));
}

Trial Search::startTrial(const Config &config, const Kernel *kernel) const {
  return {.config = valid.space().bindings(config),
          .kernel = kernel ? kernel->digest() : "",
          .timeout = options.timeout,
          .launches = kernel ? dumpLaunchFacts(*kernel, {}) : "",
          .metrics = kernel ? dumpMetrics(kernel->metrics) : ""};
}

void Search::recordFailure(const Config &config, const Kernel *kernel, const Failure &failure,
                           const std::string &note) {
  Trial trial = startTrial(config, kernel);
  trial.status = failure.status;
  trial.stage = failure.stage;
  trial.reason = failure.reason;
  trial.note = note;
  finishTrial(config, store.record(trial, kernel, {}, index.isStale(config)));
}

void Search::finishTrial(const Config &config, const Trial &stored) {
  chosen.erase(config);
  untold.push_back(config);
  lostInARow = 0;
  anyNewTime |= stored.time.has_value();
  makeCurrent();
  index.put(stored);
  events.emit(TrialEvent{stored, progress()});
}

void Search::leaveUntried(const Config &config, const Lost &lost) {
  constexpr int mostInARow = 5;
  chosen.erase(config);
  const std::string text =
      fmt::format("{} is left untried: {}; is the job's limit on memory or time too low for it?",
                  describe(valid.space().bindings(config)), lost.reason);
  if (++lostInARow == mostInARow)
    throw EnvironmentError(
        fmt::format("workers were lost during {} candidates in a row. {}", mostInARow, text));
  events.warn(text);
}

void Search::demote(Trial trial, const Failure &failure, const std::string &note) {
  trial.status = failure.status;
  trial.stage = failure.stage;
  trial.reason = failure.reason;
  trial.note = joinNotes(note, trial.note);
  trial.timeout = options.timeout;
  trial.coverage = trial.blocksRun = 0;
  trial.verification = Verification::Earlier;
  trial.gaps.clear();
  trial = store.record(trial, nullptr, {}, /*replace=*/true);
  index.put(trial);
  // Its duplicates have lost their time too.
  for (const auto &[config, other] : index.trials())
    if (other.kernel == trial.kernel)
      untold.push_back(config);
  events.emit(TrialEvent{trial, progress()});
}

void Search::promote(Trial trial, const std::string &note) {
  trial.note = joinNotes(trial.note, note);
  trial.gaps = gaps;
  index.put(store.recordVerified(trial));
}

} // namespace tiletune::inline tuner_loop
