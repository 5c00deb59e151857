#include "tuner/run/Regression.h"

#include "core/Error.h"
#include "core/Interrupt.h"
#include "core/TargetTable.h"
#include "results/ProblemAndConditions.h"
#include "results/Queries.h"
#include "results/StudyStore.h"
#include "results/StudyText.h"
#include "tuner/run/DeviceSelection.h"
#include "tuner/run/RegressionCheck.h"
#include "tuner/run/StudyKey.h"

#include <fmt/format.h>

#include <algorithm>

namespace tiletune::inline tuner_run {
namespace {

/// Builds a report, and announces each part of it at once.
class ReportBuilder {
public:
  ReportBuilder(double threshold, EventSink &events) : report{threshold}, events(events) {}

  void add(const Check &check) {
    report.checks.push_back(check);
    events.emit(CheckEvent{check});
  }

  void leaveOut(const std::string &what) {
    report.unchecked.push_back(what);
    events.warn("not checked: " + what);
  }

  RegressionReport report;

private:
  EventSink &events;
};

class Regression {
public:
  Regression(const SpaceSource &space, const TunerOptions &tuner, const RegressOptions &options)
      : space(space), tuner(tuner), options(options) {}

  RegressionReport run() {
    const std::vector<GpuNumbers> groups = devices.groupRunners();
    if (groups.size() > 1 || groups[0].size() > 1)
      throw InputError(
          "--devices names one GPU here, since old and new code are timed side by side");
    gpus = groups[0];
    runner = devices.startRunners(gpus);
    device = runner->device();
    const SpaceFile file = space.read(devices.machineFor(device));
    const std::vector<TrialReport> winners = findWinners(file);
    CompilePool compilers(devices.compilerSettings(), 1);
    const Toolchain toolchain = compilers.describe(device.machine.target);
    requireCompatible(device, toolchain);
    Database database(tuner.database, Database::Mode::Write);
    const CheckContext context{recordRun(database, describeRun(file, tuner.command)), file.digest,
                               toolchain.versions, options.threshold};
    const RegressionCheckOptions checking{options.threshold, options.budget, options.seed,
                                          devices.runnerSettings().warn};
    for (const TrialReport &winner : winners) {
      const Kernel baseline = loadBaseline(database, winner.trial);
      RegressionCheck result =
          checkWinner(file, winner, baseline, compilers, runnerFor(winner.study), checking);
      result.check.accepted = options.accept && result.rebuilt;
      recordCheck(database, context, result.check, baseline,
                  result.rebuilt ? &*result.rebuilt : nullptr);
      builder.add(result.check);
    }
    return std::move(builder.report);
  }

private:
  bool isWanted(const TrialReport &winner) const {
    const Study &study = winner.study;
    const Filter &filter = options.filter;
    return !study.isImported() && hasValues(winner, filter.values) &&
           (filter.cache.empty() || study.cache == filter.cache) &&
           (filter.threads == 0 || study.threads == 0 || study.threads == device.threads) &&
           (tuner.arch.empty() || study.arch == tuner.arch || study.arch == tuner.arch + "a");
  }

  /// For each problem, cache mode and thread count, the last that was measured on this device.
  std::vector<TrialReport> findWinners(const SpaceFile &file) {
    const std::vector<Bindings> listed = selectProblems(file, options.filter.values);
    Database database(tuner.database, Database::Mode::Read);
    std::vector<TrialReport> winners;
    std::set<ProblemAndConditions> seen;
    std::set<std::string> elsewhere;
    for (const Study &study : timedStudies(database, file.name)) {
      const TrialReport winner = findTrial(database, study.winner).value_or(TrialReport());
      if (!isWanted(winner))
        continue;
      if (study.device != device.name || study.threads > device.threads)
        elsewhere.insert(headingOf(study));
      else if (seen.emplace(study).second)
        winners.insert(winners.begin(), winner);
    }
    std::erase_if(winners, [&](const TrialReport &winner) {
      if (latestDigest(database, winner.study) == winner.study.spaceDigest ||
          std::ranges::any_of(listed,
                              [&](const Bindings &problem) { return hasValues(winner, problem); }))
        return false;
      builder.leaveOut(headingOf(winner.study) +
                       " is not in the file, and was not tuned with its last version");
      return true;
    });
    if (winners.empty())
      throw InputError(fmt::format(
          "{} has no baseline: no matching winner of '{}' was measured on {}{}; run `tune --space "
          "{}` first",
          tuner.database.string(), file.name, device.name,
          elsewhere.empty() ? "" : " as it is here, only for instance " + *elsewhere.begin(),
          space.path.string()));
    for (const Bindings &problem : listed)
      if (std::ranges::none_of(
              winners, [&](const TrialReport &winner) { return hasValues(winner, problem); }))
        builder.leaveOut("the problem " + describe(problem) + " has no baseline");
    return winners;
  }

  RunnerPool &runnerFor(const Study &study) {
    if (study.threads == runner->device().threads && study.cache == nameOf(cache))
      return *runner;
    TunerOptions theirs = tuner;
    theirs.target = parseTarget(study.target);
    theirs.threads = study.threads;
    theirs.cache = cache =
        study.cache == nameOf(CacheMode::Warm) ? CacheMode::Warm : CacheMode::Cold;
    runner.reset();
    runner = DeviceSelection(theirs, std::nullopt, events).startRunners(gpus);
    if (runner->device().name != device.name || runner->device().threads != study.threads)
      throw EnvironmentError(
          fmt::format("a new runner got {} with {} threads, which is not the device of {}",
                      runner->device().name, runner->device().threads, headingOf(study)));
    return *runner;
  }

  const SpaceSource &space;
  const TunerOptions &tuner;
  const RegressOptions &options;
  EventSink events{options.onEvent};
  ReportBuilder builder{options.threshold, events};
  const DeviceSelection devices{tuner, std::nullopt, events};
  GpuNumbers gpus;
  std::unique_ptr<RunnerPool> runner;
  DeviceInfo device;
  CacheMode cache = tuner.cache; ///< Of `runner`.
};

struct Winners {
  Winners(Database &database, const Filter &filter) : database(database) {
    forEachWinner(database, filter, [&](const TrialReport &winner) {
      found[ProblemAndConditions(winner.study)] = winner;
    });
    for (const Study &study : currentStudies(database, filter))
      if (study.winner == 0)
        missing.emplace(study);
  }

  std::vector<Micros> samplesOf(const Trial &trial) const {
    const std::vector<double> times = decidingSamples(database, trial.id);
    return times.empty() ? std::vector{trial.median()}
                         : std::vector<Micros>(times.begin(), times.end());
  }

  std::string onlyHere(const Study &study) const {
    return fmt::format("only {} has a winner for {}", database.name(), headingOf(study));
  }

  Database &database;
  std::map<ProblemAndConditions, TrialReport> found;
  std::set<ProblemAndConditions> missing; ///< Where no candidate passed.
};

Check compareTimes(const TrialReport &old, const TrialReport &now, const TimeRatio &ratio,
                   double threshold) {
  Check check{old, judge(ratio, threshold), "", ratio, old.trial.median(), now.trial.median()};
  if (now.study.arch != old.study.arch)
    check.reason =
        fmt::format("built for {}, and the baseline for {}", now.study.arch, old.study.arch);
  if (now.trial.kernel == old.trial.kernel) {
    check.reason = "the code is the same, so any difference is the machine's";
    check.verdict = check.verdict == GateVerdict::Noisy ? GateVerdict::Passed : check.verdict;
  }
  return check;
}

} // namespace

RegressionReport runRegression(const SpaceSource &space, const TunerOptions &tuner,
                               const RegressOptions &options) {
  const InterruptScope scope({options.stop});
  TunerOptions chosen = tuner;
  if (options.filter.threads != 0)
    chosen.threads = options.filter.threads;
  return Regression(space, chosen, options).run();
}

RegressionReport compareDatabases(Database &baseline, Database &newer, const Filter &filter,
                                  double threshold, EventSink &events) {
  const Winners before(baseline, filter);
  const Winners after(newer, filter);
  ReportBuilder builder(threshold, events);
  for (const auto &[key, old] : before.found) {
    if (after.missing.contains(key)) {
      builder.add({old, GateVerdict::Broken, "no candidate passed in " + newer.name()});
    } else if (const auto now = after.found.find(key); now != after.found.end()) {
      const TimeRatio ratio =
          unpairedRatio(before.samplesOf(old.trial), after.samplesOf(now->second.trial));
      builder.add(compareTimes(old, now->second, ratio, threshold));
    } else {
      builder.leaveOut(before.onlyHere(old.study));
    }
  }
  for (const auto &[key, winner] : after.found)
    if (!before.found.contains(key))
      builder.leaveOut(after.onlyHere(winner.study));
  if (builder.report.checks.empty())
    throw InputError(
        fmt::format("{} has no baseline for {}: they have no winner of the same problem, "
                    "device, cache mode and threads",
                    baseline.name(), newer.name()));
  return std::move(builder.report);
}

} // namespace tiletune::inline tuner_run
