#include "tuner/run/DeviceTuner.h"

#include "results/Queries.h"
#include "tuner/cli/output/SummaryText.h"
#include "tuner/loop/WorkerEvaluator.h"
#include "tuner/run/WarmStart.h"

#include <fmt/format.h>

#include <algorithm>

namespace tiletune {
namespace {

std::size_t jobsFor(const Options &options) {
  return options.jobs > 0 ? options.jobs : std::clamp(std::thread::hardware_concurrency(), 1U, 16U);
}

/// A lone runner waits while its batch is compiled. Several do not.
bool wouldDisturb(const RunnerPool &runners) {
  return runners.size() > 1 && runners.device().machine.target == Target::Cpu;
}

} // namespace

DeviceTuner::DeviceTuner(const Options &options, const TuningRequest &request,
                         const SpaceFile &file, const Workers &workers,
                         std::unique_ptr<RunnerPool> started, Console &console)
    : options(options), request(request), file(file), console(console), runners(std::move(started)),
      pool(workers.compilers, jobsFor(options), wouldDisturb(*runners)) {
  describeMachine();
}

void DeviceTuner::describeMachine() {
  const DeviceInfo &device = runners->device();
  conditions = {device, device.machine, pool.describe(device.machine.target), cacheModeOf(options)};
  conditions.emulated =
      options.checkOnly && !options.onGpu && device.machine.target == Target::Cuda;
  if (!conditions.emulated)
    requireCompatible(device, conditions.toolchain);
  if (!options.arch.empty() && options.arch != device.machine.arch)
    conditions.machine = {device.machine.target, options.arch, device.machine.triple};
  console.say(fmt::format(
      "target {}: {}{}{}{}", nameOf(device.machine.target), device.name,
      options.launcher ? " on " + device.hostName : "",
      runners->size() > 1 ? fmt::format(", with up to {} runners", runners->size()) : "",
      fellBack(options, device) ? " (no GPU answered; see `tune doctor`)" : ""));
  if (device.threads > 0 && options.threads > device.threads)
    console.warn(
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
    console.say("warning: the default is not valid here; the nearest valid configuration, " +
                describe(chosen) + ", takes its place");
  return config;
}

std::map<std::string, Trial> DeviceTuner::findRuledOut(const Problem &problem,
                                                       const Value::List &reference,
                                                       Database &database) const {
  std::map<std::string, Trial> wrong;
  if (conditions.machine.target != Target::Cuda)
    return wrong;
  Conditions emulator = conditions;
  emulator.emulated = true;
  forEachTrial(
      database,
      {.status = "wrong_result", .studyKey = describeStudy(file, problem, reference, emulator).key},
      [&](const TrialReport &report) { wrong[report.trial.kernel] = report.trial; });
  return wrong;
}

std::string DeviceTuner::chooseStrategy(const ValidSet &valid) const {
  const auto *trials = std::get_if<std::size_t>(&request.budget);
  const std::string name =
      resolveStrategy(options.strategy, valid, trials ? std::optional(*trials) : std::nullopt);
  // A check has no times to learn from.
  return options.checkOnly && learnsFromHistory(name) ? "random" : name;
}

LoopOptions DeviceTuner::describeLoop(const Problem &problem, const ValidSet &valid,
                                      const std::string &strategy, const Value::List &reference,
                                      Database &database) {
  // A strategy that learns gains more from early results than the workers lose by waiting.
  const std::size_t perWorker = learnsFromHistory(strategy) ? 1 : 2;
  LoopOptions loop{.budget = request.budget,
                   .batchSize = std::max<std::size_t>(4, perWorker * jobsFor(options)),
                   .streaming = runners->size() > 1,
                   .compileWorkers = jobsFor(options),
                   .timeout = Seconds(options.timeout),
                   .seed = options.seed,
                   .defaultConfig = chooseDefault(problem, valid),
                   .inSpace = [&problem](const Bindings &config) {
                     return problem.fileSpace.find(config) || problem.space.find(config);
                   }};
  for (const std::string &name : options.retry)
    loop.retry.insert(parseStatus(name).value_or(Status::Checked));
  if (!options.checkOnly && !loop.retry.contains(Status::WrongResult))
    loop.ruledOut = findRuledOut(problem, reference, database);
  return loop;
}

Summary DeviceTuner::tune(const Bindings &bindings, Database &database, RowId run) {
  const Problem problem = instantiate(file, bindings, request.settings);
  const ValidSet whole(problem.space);
  const ValidSet valid(whole, request.shard);
  const Value::List reference = referenceVariables(problem);
  const std::string name = chooseStrategy(valid);
  const LoopOptions loop = describeLoop(problem, valid, name, reference, database);
  CandidateCompiler builder(file, problem, reference, pool, conditions.machine,
                            conditions.emulated ? std::optional(conditions.device.host)
                                                : std::nullopt,
                            [&](const std::string &text) { console.warn(text); });
  WorkerEvaluator evaluator(builder, *runners, problem, whole,
                            loop.defaultConfig ? *loop.defaultConfig : valid.nearest({}));
  StudyStore store(database, run, describeStudy(file, problem, reference, conditions),
                   describeRecipe(file, problem, conditions.machine));
  WarmStart warm;
  if (!options.noWarmStart && learnsFromHistory(name))
    warm = findWarmStart(database, store.study(), problem.space);
  if (!warm.sources.empty())
    console.say("warm start: " + describe(warm.sources) + "; --no-warm-start turns it off");
  const std::unique_ptr<Strategy> strategy = makeStrategy(name, valid, options.seed, warm.runs);
  const LoopParts parts{valid, *strategy, evaluator, store, console};
  Summary summary = options.checkOnly ? checkProblem(parts, loop) : tuneProblem(parts, loop);
  summary.strategy = name;
  summary.sources = std::move(warm.sources);
  warnOfImpossibleRate(summary);
  return summary;
}

void DeviceTuner::warnOfImpossibleRate(const Summary &summary) {
  const double peak = conditions.device.peakBytesPerSecond;
  if (summary.best && peak > 0 &&
      summary.study.bytes > peak * Seconds(summary.best->median()).count())
    console.warn(
        fmt::format("the best rate is above the memory's rated {:.0f} GB/s: the data fits in "
                    "the cache, or the payload touches fewer \"bytes\" than its operands hold",
                    peak / 1e9));
}

} // namespace tiletune
