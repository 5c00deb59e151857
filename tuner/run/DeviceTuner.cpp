#include "tuner/run/DeviceTuner.h"

#include "core/Error.h"
#include "core/TargetTable.h"
#include "results/Queries.h"
#include "tuner/loop/EarlierResults.h"
#include "tuner/loop/TuningLoop.h"
#include "tuner/loop/WorkerEvaluator.h"
#include "tuner/run/GroupTuning.h"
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

/// `name` says what `start` is, for the warning.
Config nearestValid(const Bindings &start, const std::string &name, const ValidSet &valid,
                    EventSink &events) {
  Config config = valid.nearest(start);
  const Bindings chosen = valid.space().bindings(config);
  if (std::ranges::any_of(start, [&](const Binding &wanted) {
        return *lookup(chosen, wanted.name) != wanted.value;
      }))
    events.warn(name + " is not valid here; the nearest valid configuration, " + describe(chosen) +
                ", takes its place");
  return config;
}

std::optional<Config> chooseDefault(const Problem &problem, const ValidSet &valid,
                                    EventSink &events) {
  if (!problem.preferred)
    return std::nullopt;
  return nearestValid(*problem.preferred, "the default", valid, events);
}

class ListedConfigs final : public Strategy {
public:
  ListedConfigs(const ValidSet &valid, const std::vector<Bindings> &wanted) {
    for (const Bindings &bindings : wanted)
      configs.push_back(valid.nearest(bindings));
  }
  std::vector<Config> ask(std::size_t) override { return std::exchange(configs, {}); }
  void tell(std::span<const Observation>) override {}

private:
  std::vector<Config> configs;
};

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

std::map<std::string, Trial> DeviceTuner::findRuledOut(const SpaceFile &space,
                                                       const Problem &problem,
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
  const std::string studyKey = describeStudy(space, problem, reference, emulator).key;
  const std::string measurementKey = measurementKeyOf(deviceDigest(emulator), referenceDigest);
  forEachTrial(database, {.space = space.name, .status = std::string(nameOf(Status::WrongResult))},
               [&](const TrialReport &report) {
                 if (report.study.key == studyKey || report.study.measurementKey == measurementKey)
                   wrong[report.trial.kernel] = report.trial;
               });
  return wrong;
}

StrategyKind DeviceTuner::chooseStrategy(const SearchTask &task, const ValidSet &valid) const {
  if (request.check && std::holds_alternative<AutoBudget>(task.budget))
    throw InputError("--budget auto goes by the times, and a check measures none; give a number of "
                     "trials or a time");
  const StrategyKind kind = resolveStrategy(request.tuning.strategy, valid, trialsOf(task.budget));
  // A check has no times to learn from.
  return request.check && learnsFromHistory(kind) ? StrategyKind::Random : kind;
}

LoopOptions DeviceTuner::describeLoop(const SearchTask &task, const Problem &problem,
                                      const ValidSet &valid, StrategyKind strategy) {
  // A strategy that learns gains more from early results than the workers lose by waiting.
  const std::size_t perWorker = learnsFromHistory(strategy) ? 1 : 2;
  const bool allBlocks = request.tuning.allBlocks && conditions.device.isEmulated;
  std::set<Status> retry = request.tuning.retry;
  // The timeout then holds for each block, which a large grid no longer exceeds.
  if (allBlocks)
    retry.insert(Status::TimedOut);
  std::vector<Config> otherStarts;
  for (const Bindings &start : task.only ? std::vector<Bindings>() : problem.otherStarts)
    otherStarts.push_back(
        nearestValid(start, "item " + std::to_string(otherStarts.size() + 2) + " of the default",
                     valid, task.events));
  return {.mode = request.check ? LoopMode::Check : LoopMode::Tune,
          .budget = task.budget,
          .batchSize = std::max<std::size_t>(4, perWorker * jobsFor(request.tuner)),
          .pipelined = runners.size() > 1,
          .compileWorkers = jobsFor(request.tuner),
          .timeout = request.tuner.timeout,
          .retry = std::move(retry),
          .allBlocks = allBlocks,
          .seed = request.tuning.seed,
          .defaultConfig = chooseDefault(problem, valid, task.events),
          .otherStarts = std::move(otherStarts),
          .inSpace =
              [&problem](const Bindings &config) {
                return problem.fileSpace.find(config) || problem.space.find(config);
              },
          .deviceDigest = deviceDigest(conditions)};
}

Summary DeviceTuner::tune(const Bindings &bindings, Database &database, RowId run) {
  const SearchTask task{file,     bindings, request.tuning.set, request.tuning.budget, events,
                        database, run};
  // A shard has only a part of the whole's configurations, which the groups' winners would miss.
  const bool isInGroups = !file.groups.empty() && !request.check && request.tuning.shard.isWhole();
  Summary summary = isInGroups ? tuneInGroups(*this, task) : search(task);
  warnOfImpossibleRate(summary);
  return summary;
}

PayloadOutline DeviceTuner::outline(const SpaceFile &space, const Problem &problem) {
  const Source payload = space.sources.at(0).render(referenceVariables(problem));
  const std::vector<CompilePool::Result> results = compilers.compile(1, [&](std::size_t) {
    return Compile{
        Compile::Mode::Outline, {payload}, space.entry, problem.arguments, conditions.machine};
  });
  if (const auto *compiled = std::get_if<Compiled>(results.data()))
    return parseOutline(compiled->facts);
  const auto *failure = std::get_if<CompileFailure>(results.data());
  events.warn("no group is tuned, since the payload could not be fused: " +
              (failure ? failure->diagnostics.at(0).message : std::get<Lost>(results[0]).reason));
  return {};
}

std::size_t DeviceTuner::countStored(const SpaceFile &space, Database &database) const {
  const Problem problem = instantiate(space, space.problems.at(0), {});
  const Study study = describeStudy(space, problem, referenceVariables(problem), conditions);
  std::size_t count = 0;
  forEachTrial(database, {.space = space.name, .studyKey = study.key},
               [&](const TrialReport &) { ++count; });
  return count;
}

Summary DeviceTuner::search(const SearchTask &task) {
  const SpaceFile &space = task.file;
  Database &database = task.database;
  const Problem problem = instantiate(space, task.problem, task.set);
  const ValidSet whole(problem.space);
  const ValidSet valid(whole, request.tuning.shard);
  const Value::List reference = referenceVariables(problem);
  const StrategyKind kind = chooseStrategy(task, valid);
  LoopOptions loop = describeLoop(task, problem, valid, kind);
  loop.findRuledOut = [&](const std::string &referenceDigest) {
    return findRuledOut(space, problem, reference, referenceDigest, database);
  };
  const DeviceInfo &device = conditions.device;
  CandidateCompiler compiler(space, problem, reference, compilers, conditions.machine,
                             device.isEmulated,
                             std::bind_front(&EventSink::warnOnce, &task.events));
  WorkerEvaluator evaluator(compiler, runners, problem, whole,
                            loop.defaultConfig ? *loop.defaultConfig : valid.nearest({}),
                            request.check ? WorkerEvaluator::FullVerification::Always
                                          : WorkerEvaluator::FullVerification::IfCheap);
  Study study = describeStudy(space, problem, reference, conditions);
  const bool isPinned = problem.space.declared() != problem.fileSpace.declared();
  study.validCount = whole.isCounted() && !isPinned ? whole.size() : 0;
  StudyStore store(database, task.run, study, describeRecipe(space, problem, conditions.machine));
  WarmStart warm;
  if (request.tuning.warmStart && !task.only && learnsFromHistory(kind))
    warm = findWarmStart(database, store.study(), problem.space);
  if (!warm.sources.empty())
    task.events.say("warm start: " + describe(warm.sources) + "; --no-warm-start turns it off");
  const std::unique_ptr<Strategy> strategy =
      task.only ? std::make_unique<ListedConfigs>(valid, *task.only)
                : makeStrategy(kind, valid, request.tuning.seed, warm.runs);
  Summary summary = runTuningLoop({valid, *strategy, evaluator, store, task.events}, loop);
  summary.strategy = kind;
  summary.warmStart = std::move(warm.sources);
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
