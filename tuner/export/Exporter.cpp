#include "tuner/export/Exporter.h"

#include "core/Error.h"
#include "core/Text.h"
#include "results/ProblemAndConditions.h"
#include "results/Queries.h"
#include "results/StudyText.h"
#include "results/TrialCsv.h"
#include "results/TrialJson.h"
#include "results/Verification.h"
#include "tuner/export/BenchmarkJson.h"
#include "tuner/formats/T4.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace tiletune::inline tuner_export {
namespace {

[[noreturn]] void refuseSeveral(const std::vector<TrialReport> &winners, const char *limit) {
  std::string listed;
  for (std::size_t i = 0; i < std::min<std::size_t>(winners.size(), 10); ++i)
    listed += "\n  " + headingOf(winners[i].study);
  throw InputError(fmt::format("{}, but {} winners match; choose with --set, --target, --device, "
                               "--threads or --cache:{}",
                               limit, winners.size(), listed));
}

} // namespace

Export Exporter::run(ExportFormat format, Filter filter) {
  Export found = write(format, filter);
  if (found.trials > 0 || filter.imported)
    return found;
  filter.imported = true;
  found = write(format, filter);
  if (found.trials > 0)
    events.warn("none of these trials was measured here; all are imported");
  return found;
}

Export Exporter::write(ExportFormat format, const Filter &filter) {
  switch (format) {
  case ExportFormat::Schedule:
    return schedule(filter);
  case ExportFormat::Library:
    return library(filter);
  case ExportFormat::T4:
    return t4(filter);
  case ExportFormat::Csv:
    return csv(filter);
  case ExportFormat::Benchmark:
    break;
  }
  return benchmark(filter);
}

std::vector<TrialReport> Exporter::findWinners(const Filter &filter) {
  std::vector<TrialReport> winners;
  forEachWinner(
      database, filter,
      staleness.marking([&](const TrialReport &winner) { winners.push_back(winner); }, &events));
  for (const TrialReport &winner : winners)
    warnOfCaveats(winner);
  return winners;
}

void Exporter::warnOfCaveats(const TrialReport &report) {
  const auto &[trial, study, run, date] = report;
  if (study.isImported())
    return;
  if (trial.verification == Verification::Screened)
    events.warnUnlessRepeated(R"(some of these trials were only screened, and may be wrong; their )"
                              R"("verification" says so. `tune best` gives a fully verified one)");
  else
    for (const std::string &caveat : caveatsOf(trial, study))
      events.warnUnlessRepeated(printable(study.space + ": " + caveat));
}

Export Exporter::t4(const Filter &filter) {
  Export found;
  std::set<RowId> studies;
  const auto add = [&](const TrialReport &report) {
    const Trial outcome = findTrial(database, report.trial.duplicateOf).value_or(report).trial;
    if (outcome.status == Status::Checked || outcome.status == Status::Duplicate)
      return;
    found.text += found.trials++ == 0 ? "\n" : ",\n";
    found.text += dumpJson(t4Result(report, outcome, decidingSamples(database, outcome.id)));
    studies.insert(report.study.id);
    warnOfCaveats(report);
  };
  forEachCurrentTrial(database, filter, staleness.marking(add, &events));
  if (studies.size() > 1)
    events.warn(fmt::format("these trials are of {} problems or devices, which only tiletune tells "
                            "apart in T4; --set, --target and --device choose among them",
                            studies.size()));
  std::string text = dumpJson(t4Header());
  text.insert(text.size() - 1, R"(,"results":[)" + found.text + "\n]");
  return {found.trials, text + "\n"};
}

Export Exporter::csv(const Filter &filter) {
  const auto rows = [&](const std::function<void(const Json &)> &add) {
    forEachCurrentTrial(database, filter,
                        staleness.marking(
                            [&](const TrialReport &report) {
                              warnOfCaveats(report);
                              add(toJson(report));
                            },
                            &events));
  };
  Export found;
  found.trials = writeCsv(rows, [&](const std::string &text) { found.text += text; });
  return found;
}

Export Exporter::benchmark(const Filter &filter) {
  const std::vector<TrialReport> winners = findWinners(filter);
  if (winners.empty())
    return {};
  return {winners.size(), dumpJson(benchmarkJson(database, winners), 2) + "\n"};
}

Recompiled Exporter::applySchedule(const TrialReport &trial) {
  if (trial.study.isImported())
    throw InputError("an imported trial has no schedule and no code to export");
  Recompiled result =
      recompile(trial, loadRecipe(database, trial.study.id), compiler, Compile::Mode::ScheduleOnly);
  if (result.failure)
    throw InputError(fmt::format("the stored text of trial {} no longer compiles: {}",
                                 trial.trial.id, result.failure->reason));
  return result;
}

LibraryKernel Exporter::package(const TrialReport &trial) {
  const Recompiled recompiled = applySchedule(trial);
  return {trial,
          loadKernel(database, trial.trial.kernel),
          recompiled.operands,
          recompiled.machine,
          recompiled.cpuFeatures,
          recompiled.results};
}

Export Exporter::schedule(const Filter &filter) {
  const std::vector<TrialReport> winners = findWinners(filter);
  if (winners.empty())
    return {};
  if (winners.size() > 1)
    refuseSeveral(winners, "a schedule is for one problem on one device");
  const Recompiled recompiled = applySchedule(winners[0]);
  const Snapshot &resolved = *recompiled.find(Snapshot::Stage::Resolved);
  std::string use =
      "// Apply it with: mlir-opt FILE --transform-interpreter=debug-payload-root-tag=payload";
  if (resolved.needsOurOps) {
    constexpr const char *remark = "this schedule needs tiletune's own ops, which stock mlir-opt "
                                   "lacks; apply it with: tune-compile FILE --emit scheduled";
    events.warn(remark);
    use = fmt::format("// Note: {}", remark);
  }
  const auto &[trial, study, run, date] = winners[0];
  use += "\n// The kernel was " + describeVerification(trial, study) + ".";
  for (const std::string &gap : trial.gaps)
    use += "\n// " + printable(describeGap(gap));
  return {1, fmt::format("// {}\n// {}\n{}\n{}\n", headingOf(study),
                         printable(describe(trial.config)), use, resolved.text)};
}

Export Exporter::library(const Filter &filter) {
  const std::vector<TrialReport> winners = findWinners(filter);
  if (winners.empty())
    return {};
  const ProblemAndConditions conditions = ProblemAndConditions(winners[0].study).withoutProblem();
  std::vector<LibraryKernel> kernels;
  std::set<ProblemAndConditions> known;
  for (const TrialReport &winner : winners) {
    if (known.emplace(winner.study).first->withoutProblem() != conditions)
      refuseSeveral(winners, "a library is for one device, thread count and cache mode");
    kernels.push_back(package(winner));
  }
  for (const Study &study : timedStudies(database, conditions.space))
    if (ProblemAndConditions(study).withoutProblem() == conditions &&
        hasValues({.study = study}, filter.values) && known.emplace(study).second)
      events.warn("left out, since it has no winner in the version last tuned: " +
                  headingOf(study));
  return {winners.size(), "", libraryFiles(kernels)};
}

} // namespace tiletune::inline tuner_export
