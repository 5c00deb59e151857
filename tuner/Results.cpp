// The class of Tuner.h that reads a database.

#include "core/TargetTable.h"
#include "report/Report.h"
#include "results/Queries.h"
#include "tuner/LoadKernel.h"
#include "tuner/Tuner.h"
#include "tuner/export/Exporter.h"
#include "tuner/init/Derive.h"
#include "tuner/run/Regression.h"

#include <fmt/format.h>

namespace tiletune::inline tuner {

struct Results::State {
  State(std::filesystem::path file, ResultsOptions given)
      : path(std::move(file)), options(std::move(given)) {}

  /// Where the filter names no space, the space's file does.
  Filter complete(Filter filter) const {
    if (filter.space.empty() && !options.spaceFile.empty())
      filter.space = loadSpace(findSpaceFile(options.spaceFile))
                         .read({filter.target.empty() ? Target::Cpu : parseTarget(filter.target)})
                         .name;
    return filter;
  }

  /// Each call reads the spaces' files anew.
  Staleness staleness() { return {database, options.spaceFile}; }
  CompilerOptions compiler() const { return {options.workerFolder, options.timeout}; }

  std::filesystem::path path;
  ResultsOptions options;
  Database database{path, Database::Mode::Read};
  EventSink events{options.onEvent};
};

Results::Results(const std::filesystem::path &database, ResultsOptions options)
    : state(std::make_unique<State>(database, std::move(options))) {}
Results::Results(Results &&) noexcept = default;
Results &Results::operator=(Results &&) noexcept = default;
Results::~Results() = default;

std::vector<std::string> Results::spaces() { return spaceNames(state->database); }

std::vector<TrialReport> Results::best(const Filter &filter, std::size_t top) {
  std::vector<TrialReport> found;
  Staleness staleness = state->staleness();
  const TrialVisitor add = staleness.marking(
      [&](const TrialReport &report) { found.push_back(report); }, &state->events);
  if (top > 0)
    forEachLeader(state->database, state->complete(filter), top, add);
  else
    forEachWinner(state->database, state->complete(filter), add);
  return found;
}

std::vector<Answer> Results::nearest(const Filter &filter) {
  const std::string space = state->complete(filter).space;
  if (space.empty() || filter.values.empty())
    throw InputError("--nearest needs a space's name, and a problem given with --set");
  std::vector<Answer> answers =
      lookUpAll(state->path, {space, filter.values, filter.device, filter.target, filter.cache,
                              filter.threads, /*nearest=*/true, state->options.spaceFile});
  Staleness staleness = state->staleness();
  for (const Answer &answer : answers)
    staleness.warnIfStale(answer.source.study, state->events);
  return answers;
}

void Results::forEachTrial(const Filter &filter, const TrialVisitor &visit, std::size_t top) {
  Staleness staleness = state->staleness();
  if (top > 0)
    forEachFastest(state->database, state->complete(filter), top, staleness.marking(visit));
  else
    tiletune::forEachTrial(state->database, state->complete(filter), staleness.marking(visit));
}

std::optional<TrialReport> Results::trial(RowId id) {
  std::optional<TrialReport> report = findTrial(state->database, id);
  if (report)
    report->study.stale = state->staleness().isStale(report->study);
  return report;
}

CompiledKernel Results::kernel(RowId trial) {
  std::optional<TrialReport> report = findTrial(state->database, trial);
  if (report && report->trial.duplicateOf != 0)
    report = findTrial(state->database, report->trial.duplicateOf);
  if (!report || !report->trial.time)
    throw InputError(fmt::format("{} has no trial {} that was verified and timed",
                                 state->database.name(), trial));
  if (report->trial.verification == Verification::Screened)
    throw InputError(fmt::format(
        "trial {} was only screened, so its kernel may be wrong; to verify it fully, run `tune` on "
        "the space '{}' again with `--set` for each of {}",
        report->trial.id, report->study.space, describe(report->trial.config)));
  Staleness staleness = state->staleness();
  return loadPackaged(Exporter(state->database, staleness, state->events, state->compiler())
                          .package(*report)
                          .packaged());
}

Export Results::exportAs(ExportFormat format, const Filter &filter) {
  Staleness staleness = state->staleness();
  return Exporter(state->database, staleness, state->events, state->compiler())
      .run(format, state->complete(filter));
}

Dashboard Results::dashboard(const std::string &space, const PageRevision &revision) {
  Staleness staleness = state->staleness();
  // A page gets passed around, so it does not name the database's folder.
  Report page =
      makeReport(state->database, {space, state->path.filename(),
                                   [&](const Study &study) { return staleness.isStale(study); },
                                   revision.file, revision.name});
  return {std::move(page.html), page.studies, page.storedTrials, page.shownTrials,
          std::move(page.leftOut)};
}

RegressionReport Results::compare(Results &newer, const Filter &filter, double threshold) {
  return compareDatabases(state->database, newer.state->database, filter, threshold, state->events);
}

} // namespace tiletune::inline tuner
