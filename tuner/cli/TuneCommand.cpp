// tune --space F, and tune check --space F

#include "core/Error.h"
#include "core/Interrupt.h"
#include "core/Text.h"
#include "results/Queries.h"
#include "tuner/LiveEvaluator.h"
#include "tuner/Provenance.h"
#include "tuner/WarmStart.h"
#include "tuner/cli/Devices.h"
#include "tuner/cli/JsonOutput.h"
#include "tuner/cli/SummaryJson.h"
#include "tuner/cli/SummaryText.h"

#include <fmt/format.h>

#include <csignal>
#include <thread>

namespace tiletune {
namespace {

std::size_t jobsFor(const Options &options) {
  return options.jobs > 0 ? options.jobs : std::clamp(std::thread::hardware_concurrency(), 1U, 16U);
}

class TuneCommand {
public:
  explicit TuneCommand(const Options &options) : options(options) {}

  int run() {
    checkSpace();
    describeMachine();
    Database database(options.database, Database::Mode::Write);
    const RowId run = recordRun(database, describeRun(file, options.words));
    Json results = Json::array();
    int status = Success;
    for (const Bindings &problem : problems) {
      const Summary summary = tune(problem, database, run);
      console.clear();
      std::fputs(describe(summary).c_str(), options.json ? stderr : stdout);
      std::fflush(stdout);
      if (options.json)
        results.push_back(toJson(summary, database));
      status = summary.passed > 0 ? status : AnswerIsNo;
      if (summary.interrupted) {
        status = WasInterrupted;
        break;
      }
    }
    if (options.json)
      printJson({{"space", file.name},
                 {"target", nameOf(conditions.machine.target)},
                 {"device", conditions.device.name},
                 {"results", std::move(results)}});
    return status;
  }

private:
  /// A fault in the last problem should not wait until the others have been tuned.
  void checkSpace() {
    for (const Bindings &bindings : problems) {
      const Problem problem = instantiate(file, bindings, settings);
      const Value::List variables = problem.space.variables(ValidSet(problem.space).nearest({}));
      for (const Template &source : file.sources)
        source.render(variables);
    }
    for (std::size_t i = problems[0].size(); i < file.names.size(); ++i)
      if (std::ranges::none_of(file.sources,
                               [&](const Template &source) { return source.uses(i); }))
        console.warn(fmt::format(
            "the parameter '{0}' changes nothing, since no MLIR file has ${{{0}}}", file.names[i]));
  }

  void describeMachine() {
    const DeviceInfo &device = opened.runner->device();
    conditions = {device, device.machine, pool.describe(device.machine.target),
                  cacheModeOf(options)};
    conditions.emulated = options.checkOnly && device.machine.target == Target::Cuda;
    if (!conditions.emulated)
      requireCompatible(device, conditions.toolchain);
    if (!options.arch.empty() && options.arch != device.machine.arch)
      conditions.machine = {device.machine.target, options.arch, device.machine.triple};
    console.say(fmt::format("target {}: {}{}", nameOf(device.machine.target), device.name,
                            opened.fellBack ? " (no GPU answered; see `tune doctor`)" : ""));
    if (device.threads > 0 && options.threads > device.threads)
      console.warn(
          fmt::format("this process may use only {0} CPUs, so --threads is {0}", device.threads));
  }

  std::optional<Config> chooseDefault(const Problem &problem, const ValidSet &valid) {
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

  std::map<std::string, Trial> findRuledOut(const Problem &problem, const Value::List &reference,
                                            Database &database) const {
    std::map<std::string, Trial> wrong;
    if (conditions.machine.target != Target::Cuda)
      return wrong;
    Conditions emulator = conditions;
    emulator.emulated = true;
    forEachTrial(database,
                 {.status = "wrong_result",
                  .studyKey = describeStudy(file, problem, reference, emulator).key},
                 [&](const TrialReport &report) { wrong[report.trial.kernel] = report.trial; });
    return wrong;
  }

  std::string chooseStrategy(const ValidSet &valid) const {
    const auto *trials = std::get_if<std::size_t>(&budget);
    const std::string name =
        resolveStrategy(options.strategy, valid, trials ? std::optional(*trials) : std::nullopt);
    // A check has no times to learn from.
    return options.checkOnly && learnsFromHistory(name) ? "random" : name;
  }

  LoopOptions describeLoop(const Problem &problem, const ValidSet &valid,
                           const std::string &strategy, const Value::List &reference,
                           Database &database) {
    // A strategy that learns gains more from early results than the workers lose by waiting.
    const std::size_t perWorker = learnsFromHistory(strategy) ? 1 : 2;
    LoopOptions loop{.budget = budget,
                     .batchSize = std::max<std::size_t>(4, perWorker * jobsFor(options)),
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

  Summary tune(const Bindings &bindings, Database &database, RowId run) {
    const Problem problem = instantiate(file, bindings, settings);
    const ValidSet valid(problem.space);
    const Value::List reference = referenceVariables(problem);
    const std::string name = chooseStrategy(valid);
    const LoopOptions loop = describeLoop(problem, valid, name, reference, database);
    Builder builder(file, problem, reference, pool, conditions.machine,
                    conditions.emulated ? std::optional(conditions.device.host) : std::nullopt,
                    [&](const std::string &text) { console.warn(text); });
    LiveEvaluator evaluator(builder, *opened.runner, problem, valid,
                            loop.defaultConfig ? *loop.defaultConfig : valid.nearest({}));
    StudyStore store(database, run, describeStudy(file, problem, reference, conditions),
                     describeRecipe(file, problem, conditions.machine));
    WarmStart warm;
    if (!options.noWarmStart && learnsFromHistory(name))
      warm = findWarmStart(database, store.study(), problem.space);
    if (!warm.guides.empty())
      console.say("warm start: " + describe(warm.guides) + "; --no-warm-start turns it off");
    const std::unique_ptr<Strategy> strategy = makeStrategy(name, valid, options.seed, warm.runs);
    const LoopParts parts{valid, *strategy, evaluator, store, console};
    Summary summary = options.checkOnly ? checkProblem(parts, loop) : tuneProblem(parts, loop);
    summary.strategy = name;
    summary.guides = std::move(warm.guides);
    warnOfImpossibleRate(summary);
    return summary;
  }

  void warnOfImpossibleRate(const Summary &summary) {
    const double peak = conditions.device.peakBytesPerSecond;
    if (summary.best && peak > 0 &&
        summary.study.bytes > peak * Seconds(summary.best->median()).count())
      console.warn(
          fmt::format("the best rate is above the memory's rated {:.0f} GB/s: the data fits in "
                      "the cache, or the payload touches fewer \"bytes\" than its operands hold",
                      peak / 1e9));
  }

  const Options &options;
  const Budget budget = parseBudget(options.budget.value_or("60s"));
  const Bindings settings = parseSettings(options.settings);
  const std::filesystem::path path = findSpaceFile(options.space);
  Console console;
  OpenedDevice opened = openDevice(options, console);
  const SpaceFile file = readSpaceFile(path, opened.runner->device().machine.target);
  const std::vector<Bindings> problems = selectProblems(file, settings);
  CompilePool pool{workerCommand("tune-compile"), jobsFor(options), Seconds(options.timeout)};
  Conditions conditions;
};

} // namespace

int runTune(const Options &options) {
  catchInterrupts();
  // A file size limit is then an error that SQLite handles, like a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  return TuneCommand(options).run();
}

int runCheck(const Options &options) {
  Options checking = options;
  checking.checkOnly = true;
  return runTune(checking);
}

} // namespace tiletune
