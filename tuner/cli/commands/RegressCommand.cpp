// tune regress --space F

#include "core/Error.h"
#include "core/Interrupt.h"
#include "results/Queries.h"
#include "results/StudyStore.h"
#include "tuner/cli/output/GateOutput.h"
#include "tuner/cli/output/QueryOutput.h"
#include "tuner/cli/output/SummaryText.h"
#include "tuner/loop/Budget.h"
#include "tuner/run/DeviceSelection.h"
#include "tuner/run/RegressionCheck.h"
#include "tuner/run/StudyKey.h"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>

namespace tiletune {
namespace {

Seconds timeBudgetOf(const Options &options) {
  const Budget budget = parseBudget(options.budget.value_or("30s"));
  if (!std::holds_alternative<Seconds>(budget))
    throw InputError("--budget is a time here, such as 30s");
  return std::get<Seconds>(budget);
}

GpuNumbers chooseOne(const std::vector<GpuNumbers> &groups) {
  if (groups.size() > 1 || groups[0].size() > 1)
    throw InputError("--devices names one GPU here, since old and new code are timed side by side");
  return groups[0];
}

class RegressCommand {
public:
  explicit RegressCommand(const Options &options) : options(options) {}

  int run() {
    const std::vector<TrialReport> winners = findWinners();
    const Toolchain toolchain = pool.describe(device.machine.target);
    requireCompatible(device, toolchain);
    Database database(options.database, Database::Mode::Write);
    const CheckContext context{recordRun(database, describeRun(file, options.words)), file.digest,
                               toolchain.versions, output.threshold()};
    for (const TrialReport &winner : winners) {
      const Kernel baseline = loadBaseline(database, winner.trial);
      RegressionCheck result =
          checkWinner(file, winner, baseline, pool, runnerFor(winner.study), gate);
      result.check.accepted = options.accept && result.rebuilt;
      recordCheck(database, context, result.check, baseline,
                  result.rebuilt ? &*result.rebuilt : nullptr);
      output.add(result.check);
    }
    return output.finish();
  }

private:
  /// For each problem, cache mode and thread count, the last that was measured on this device.
  std::vector<TrialReport> findWinners() {
    const Filter filter = filterOf(options);
    const std::vector<Bindings> listed = selectProblems(file, filter.values);
    Database database(options.database, Database::Mode::Read);
    std::vector<TrialReport> winners;
    std::set<std::tuple<std::string, std::string, int>> seen;
    std::set<std::string> elsewhere;
    for (const Study &study : timedStudies(database, file.name)) {
      const TrialReport winner = findTrial(database, study.winner).value_or(TrialReport());
      if (study.isImported() || !hasValues(winner, filter.values) ||
          (!filter.cache.empty() && study.cache != filter.cache) ||
          (filter.threads != 0 && study.threads != 0 && study.threads != device.threads) ||
          (!options.arch.empty() && study.arch != options.arch))
        continue;
      if (study.device != device.name || study.threads > device.threads)
        elsewhere.insert(headingOf(study));
      else if (seen.emplace(canonicalKey(study.problem), study.cache, study.threads).second)
        winners.insert(winners.begin(), winner);
    }
    std::erase_if(winners, [&](const TrialReport &winner) {
      if (latestDigest(database, winner.study) == winner.study.spaceDigest ||
          std::ranges::any_of(listed,
                              [&](const Bindings &problem) { return hasValues(winner, problem); }))
        return false;
      output.leaveOut(headingOf(winner.study) +
                      " is not in the file, and was not tuned with its last version");
      return true;
    });
    if (winners.empty())
      throw InputError(fmt::format(
          "{} has no baseline: no matching winner of '{}' was measured on {}{}; run `tune --space "
          "{}` first",
          options.database, file.name, device.name,
          elsewhere.empty() ? "" : " as it is here, only for instance " + *elsewhere.begin(),
          options.space));
    for (const Bindings &problem : listed)
      if (std::ranges::none_of(
              winners, [&](const TrialReport &winner) { return hasValues(winner, problem); }))
        output.leaveOut("the problem " + describe(problem) + " has no baseline");
    return winners;
  }

  RunnerPool &runnerFor(const Study &study) {
    if (study.threads == runner->device().threads && study.cache == cache)
      return *runner;
    Options theirs = options;
    theirs.target = study.target;
    theirs.threads = study.threads;
    theirs.cache = cache = study.cache;
    runner.reset();
    runner = startRunners(theirs, workers.runners, gpuNumbers);
    if (runner->device().name != device.name || runner->device().threads != study.threads)
      throw EnvironmentError(
          fmt::format("a new runner got {} with {} threads, which is not the device of {}",
                      runner->device().name, runner->device().threads, headingOf(study)));
    return *runner;
  }

  const Options &options;
  GateOutput output{options};
  Console console;
  const RegressionCheckOptions gate{output.threshold(), timeBudgetOf(options), options.seed,
                                    [this](const std::string &text) { console.warn(text); }};
  const std::filesystem::path path = findSpaceFile(options.space);
  const Workers workers{options, console};
  const GpuNumbers gpuNumbers = chooseOne(groupRunners(options, workers.runners));
  std::unique_ptr<RunnerPool> runner = startRunners(options, workers.runners, gpuNumbers);
  std::string cache{nameOf(cacheModeOf(options))};
  const DeviceInfo device = runner->device();
  const SpaceFile file = readSpaceFile(path, device.machine.target);
  CompilePool pool{workers.compilers, 1};
};

} // namespace

int runRegress(const Options &options) {
  catchInterrupts();
  std::signal(SIGXFSZ, SIG_IGN);
  return RegressCommand(options).run();
}

} // namespace tiletune
