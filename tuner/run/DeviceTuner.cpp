#include "tuner/run/DeviceTuner.h"

#include "core/TargetTable.h"
#include "results/Queries.h"
#include "tuner/loop/EarlierResults.h"
#include "tuner/loop/TuningLoop.h"
#include "tuner/loop/WorkerEvaluator.h"
#include "tuner/run/WarmStart.h"

#include <fmt/format.h>

#include <algorithm>

namespace tiletune::inline tuner_run {
namespace {

std::size_t jobsFor(const TunerOptions &options) {
  return options.jobs > 0 ? options.jobs : std::clamp(std::thread::hardware_concurrency(), 1U, 16U);
}

/// A lone runner waits while its batch is compiled. Several do not.
bool compilingWouldDisturb(const RunnerPool &runners) {
  return runners.size() > 1 && !infoOf(runners.device().machine.target).isGpu;
}

} // namespace

DeviceTuner::DeviceTuner(const RunRequest &request, const SpaceFile &file,
                         const DeviceSelection &devices, RunnerPool &runners, EventSink &events)
    : request(request), file(file), runners(runners), events(events),
      compilers(devices.compilerSettings(), jobsFor(request.tuner),
                compilingWouldDisturb(runners)) {
  const DeviceInfo &device = runners.device();
  conditions = {device, devices.machineFor(device), compilers.describe(device.machine.target),
                request.tuner.cache};
  requireCompatible(device, conditions.toolchain);
  announceDevice(devices.fellBackTo(device));
}

void DeviceTuner::announceDevice(bool isFallback) {
  const DeviceInfo &device = conditions.device;
  events.say(
      fmt::format("target {}: {}{}{}{}", nameOf(device.machine.target), device.name,
                  request.tuner.launcher.empty() ? "" : " on " + device.hostName,
                  runners.size() > 1 ? fmt::format(", with up to {} runners", runners.size()) : "",
                  isFallback ? " (no GPU answered; see `tune doctor`)" : ""));
  if (device.threads > 0 && request.tuner.threads > device.threads)
    events.warnOnce(
        fmt::format("the runner may use only {0} CPUs, so --threads is {0}", device.threads));
}

std::optional<Config> DeviceTuner::chooseDefault(const Problem &problem, const ValidSet &valid) {
  if (!problem.preferred)
    return std::nullopt;
  Config config = valid.nearest(*problem.preferred);
  const Bindings chosen = problem.space.bindings(config);
  if (std::ranges::any_of(*problem.preferred, [&](const Binding &wanted) {
        return *lookup(chosen, wanted.name) != wanted.value;
      }))
    events.warn("the default is not valid here; the nearest valid configuration, " +
                describe(chosen) + ", takes its place");
  return config;
}

std::map<std::string, Trial> DeviceTuner::findRuledOut(const Problem &problem,
                                                       const Value::List &reference,
                                                       const std::string &referenceDigest,
                                                       Database &database) const {
  std::map<std::string, Trial> wrong;
  if (!infoOf(conditions.machine.target).isGpu || request.check ||
      request.tuning.retry.contains(Status::WrongResult))
    return wrong;
  Conditions emulator = conditions;
  emulator.device = {.machine = conditions.machine, .isEmulated = true};
  // The study's key also holds where the check ran on a CPU with other code for the reference.
  const std::string studyKey = describeStudy(file, problem, reference, emulator).key;
  const std::string measurementKey = measurementKeyOf(deviceDigest(emulator), referenceDigest);
  forEachTrial(database, {.space = file.name, .status = std::string(nameOf(Status::WrongResult))},
               [&](const TrialReport &report) {
                 if (report.study.key == studyKey || report.study.measurementKey == measurementKey)
                   wrong[report.trial.kernel] = report.trial;
               });
  return wrong;
}

StrategyKind DeviceTuner::chooseStrategy(const ValidSet &valid) const {
  const auto *trials = std::get_if<std::size_t>(&request.tuning.budget);
  const StrategyKind kind = resolveStrategy(request.tuning.strategy, valid,
                                            trials ? std::optional(*trials) : std::nullopt);
  // A check has no times to learn from.
  return request.check && learnsFromHistory(kind) ? StrategyKind::Random : kind;
}

LoopOptions DeviceTuner::describeLoop(const Problem &problem, const ValidSet &valid,
                                      StrategyKind strategy) {
  // A strategy that learns gains more from early results than the workers lose by waiting.
  const std::size_t perWorker = learnsFromHistory(strategy) ? 1 : 2;
  const bool allBlocks = request.tuning.allBlocks && conditions.device.isEmulated;
  std::set<Status> retry = request.tuning.retry;
  // The timeout then holds for each block, which a large grid no longer exceeds.
  if (allBlocks)
    retry.insert(Status::TimedOut);
  return {.mode = request.check ? LoopMode::Check : LoopMode::Tune,
          .budget = request.tuning.budget,
          .batchSize = std::max<std::size_t>(4, perWorker * jobsFor(request.tuner)),
          .pipelined = runners.size() > 1,
          .compileWorkers = jobsFor(request.tuner),
          .timeout = request.tuner.timeout,
          .retry = std::move(retry),
          .allBlocks = allBlocks,
          .seed = request.tuning.seed,
          .defaultConfig = chooseDefault(problem, valid),
          .inSpace =
              [&problem](const Bindings &config) {
                return problem.fileSpace.find(config) || problem.space.find(config);
              },
          .deviceDigest = deviceDigest(conditions)};
}

Summary DeviceTuner::tune(const Bindings &bindings, Database &database, RowId run) {
  const Problem problem = instantiate(file, bindings, request.tuning.set);
  const ValidSet whole(problem.space);
  const ValidSet valid(whole, request.tuning.shard);
  const Value::List reference = referenceVariables(problem);
  const StrategyKind kind = chooseStrategy(valid);
  LoopOptions loop = describeLoop(problem, valid, kind);
  loop.findRuledOut = [&](const std::string &referenceDigest) {
    return findRuledOut(problem, reference, referenceDigest, database);
  };
  const DeviceInfo &device = conditions.device;
  CandidateCompiler compiler(file, problem, reference, compilers, conditions.machine,
                             device.isEmulated ? std::optional(device.host) : std::nullopt,
                             std::bind_front(&EventSink::warnOnce, &events));
  WorkerEvaluator evaluator(compiler, runners, problem, whole,
                            loop.defaultConfig ? *loop.defaultConfig : valid.nearest({}),
                            request.check ? WorkerEvaluator::FullVerification::Always
                                          : WorkerEvaluator::FullVerification::IfCheap);
  Study study = describeStudy(file, problem, reference, conditions);
  const bool isPinned = problem.space.declared() != problem.fileSpace.declared();
  study.validCount = whole.isCounted() && !isPinned ? whole.size() : 0;
  StudyStore store(database, run, study, describeRecipe(file, problem, conditions.machine));
  WarmStart warm;
  if (request.tuning.warmStart && learnsFromHistory(kind))
    warm = findWarmStart(database, store.study(), problem.space);
  if (!warm.sources.empty())
    events.say("warm start: " + describe(warm.sources) + "; --no-warm-start turns it off");
  const std::unique_ptr<Strategy> strategy =
      makeStrategy(kind, valid, request.tuning.seed, warm.runs);
  Summary summary = runTuningLoop({valid, *strategy, evaluator, store, events}, loop);
  summary.strategy = kind;
  summary.warmStart = std::move(warm.sources);
  warnOfImpossibleRate(summary);
  return summary;
}

void DeviceTuner::warnOfImpossibleRate(const Summary &summary) {
  const double peak = conditions.device.peakBytesPerSecond;
  if (summary.best && peak > 0 &&
      summary.study.bytes > peak * Seconds(summary.best->trial.median()).count())
    events.warnOnce(
        fmt::format("the best rate is above the memory's rated {:.0f} GB/s: the data fits in "
                    "the cache, or the payload touches fewer \"bytes\" than its operands hold",
                    peak / 1e9));
}

} // namespace tiletune::inline tuner_run
