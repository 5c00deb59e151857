#include "tuner/run/RegressionCheck.h"

#include "core/Error.h"
#include "results/Verification.h"
#include "tuner/loop/WorkerEvaluator.h"

#include <fmt/format.h>

namespace tiletune::inline tuner_run {
namespace {

using namespace std::chrono_literals;

/// Each round loads the code and its workspace anew, so no one placement in memory decides.
constexpr int leastRounds = 3;

/// The current names, with the stored values where there are any.
Bindings withStoredValues(Bindings current, const Bindings &stored) {
  for (auto &[name, value] : current)
    if (const Value *old = lookup(stored, name))
      value = *old;
  return current;
}

void timeInterleaved(Evaluator &evaluator, const Kernel &baseline, const Kernel &rebuilt,
                     const RegressionCheckOptions &options, RegressionCheck &result) {
  Check &check = result.check;
  const bool identical = baseline.digest() == rebuilt.digest();
  const Seconds end = steadyNow() + options.budget;
  std::vector<Micros> before;
  std::vector<Micros> after;
  bool hasStalled = false;
  for (int round = 1;; ++round) {
    const Seconds allowance = std::min<Seconds>(round * 50ms, options.budget / leastRounds);
    const std::size_t old = round % 2;
    Retime request{{rebuilt, rebuilt}, 0, allowance, options.seed + round};
    request.kernels[old] = baseline;
    const std::variant<Retimed, FailedKernel> answer = evaluator.retime(request);
    if (const auto *failed = std::get_if<FailedKernel>(&answer)) {
      // Both kernels have finished in time before, so one missed deadline is the machine's.
      if (failed->failure.status == Status::TimedOut && !std::exchange(hasStalled, true))
        continue;
      check = {check.winner, GateVerdict::Broken, failed->failure.reason};
      if (failed->index == old && !identical)
        check.reason = "the baseline's code does not fit the current payload or machine (" +
                       check.reason +
                       "); the current code is right, so tune again or pass --accept";
      else
        result.rebuilt.reset();
      return;
    }
    const std::vector<Measurement> &times = std::get<Retimed>(answer).kernels;
    before.insert(before.end(), times[old].samples.begin(), times[old].samples.end());
    after.insert(after.end(), times[1 - old].samples.begin(), times[1 - old].samples.end());
    const TimeRatio ratio = pairedRatio(before, after);
    check = {check.winner, judge(ratio, options.threshold), "",
             ratio,        estimate(before).median,         estimate(after).median};
    if (identical) {
      check.verdict = GateVerdict::Passed;
      check.reason = "the code is unchanged";
      return;
    }
    if (round >= leastRounds && (check.verdict != GateVerdict::Noisy || steadyNow() > end))
      return;
  }
}

void rebuildAndTime(const SpaceFile &file, const Kernel &baseline, CompilePool &pool,
                    RunnerPool &runner, const RegressionCheckOptions &options,
                    RegressionCheck &result) {
  const TrialReport &winner = result.check.winner;
  const Problem problem = instantiate(
      file, withStoredValues(file.problems.front(), winner.study.problem), winner.trial.config);
  const ValidSet valid(problem.space);
  const Config config = valid.nearest(problem.preferred.value_or(Bindings()));
  // A winner that was built for another architecture than the device's own still is.
  Machine machine = runner.device().machine;
  if (machine.arch != winner.study.arch)
    machine = {machine.target, winner.study.arch, machine.triple};
  CandidateCompiler compiler(file, problem, referenceVariables(problem), pool, machine,
                             /*isEmulated=*/false, options.warn);
  WorkerEvaluator evaluator(compiler, runner, problem, valid, config,
                            WorkerEvaluator::FullVerification::Always);
  evaluator.acquire();
  for (const std::string &gap : evaluator.prepare().gaps)
    options.warn(describeGap(gap));
  const Build build = evaluator.build({&config, 1}).front();
  const auto *kernel = std::get_if<Kernel>(&build);
  Evaluation evaluation;
  if (kernel)
    evaluation = evaluator.measure(*kernel, std::nullopt);
  if (const auto *lost =
          kernel ? std::get_if<Lost>(&evaluation.outcome) : std::get_if<Lost>(&build))
    throw EnvironmentError("checking the winner: " + lost->reason);
  if (const auto *failure =
          kernel ? std::get_if<Failure>(&evaluation.outcome) : std::get_if<Failure>(&build)) {
    result.check.reason = fmt::format("{}: {}", nameOf(failure->status), failure->reason);
    return;
  }
  result.rebuilt = *kernel;
  timeInterleaved(evaluator, baseline, *kernel, options, result);
  std::string &reason = result.check.reason;
  const Bindings built = problem.space.bindings(config);
  if (canonicalKey(built) != canonicalKey(winner.trial.config))
    reason += (reason.empty() ? "" : "; ") +
              ("the parameters have changed, so this is " + describe(built));
  else if (!problem.fileSpace.find(built))
    reason += (reason.empty() ? "" : "; ") + std::string("the file does not list these values");
}

} // namespace

RegressionCheck checkWinner(const SpaceFile &file, const TrialReport &winner,
                            const Kernel &baseline, CompilePool &pool, RunnerPool &runner,
                            const RegressionCheckOptions &options) {
  RegressionCheck result{{winner}};
  try {
    rebuildAndTime(file, baseline, pool, runner, options, result);
  } catch (const InputError &error) {
    // It could be built when it won, so this is a regression too.
    result = {{winner, GateVerdict::Broken, error.what()}};
  }
  return result;
}

} // namespace tiletune::inline tuner_run
