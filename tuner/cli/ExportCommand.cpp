// tune export NAME --format FORMAT

#include "core/Error.h"
#include "core/Text.h"
#include "results/TrialJson.h"
#include "tuner/NewFiles.h"
#include "tuner/Rebuild.h"
#include "tuner/cli/JsonOutput.h"
#include "tuner/cli/Output.h"
#include "tuner/cli/Query.h"
#include "tuner/cli/SummaryText.h"
#include "tuner/export/BenchmarkJson.h"
#include "tuner/export/Library.h"
#include "tuner/formats/T4.h"

#include <fmt/format.h>

#include <csignal>
#include <set>

namespace tiletune {
namespace {

namespace fs = std::filesystem;

struct Export {
  std::size_t trials = 0;
  std::string text;
  std::map<std::string, std::string> files; ///< In place of a text.
};

class Exporter {
public:
  Exporter(const Options &options, Database &database, Filter filter)
      : options(options), database(database), filter(std::move(filter)) {}

  Export run() {
    if (options.format == "t4")
      return t4();
    if (options.format == "csv")
      return csv();
    std::vector<TrialReport> winners;
    markingStale(options, forEachWinner, /*warn=*/true)(
        database, filter, [&](const TrialReport &winner) { winners.push_back(winner); });
    if (winners.empty())
      return {};
    if (options.format == "benchmark")
      return {winners.size(), dumpJson(benchmarkJson(database, winners), 2) + "\n"};
    return options.format == "schedule" ? schedule(winners) : library(winners);
  }

private:
  Export t4() {
    Export found;
    std::set<RowId> studies;
    currentTrials(database, filter, [&](const TrialReport &report) {
      const Trial outcome = findTrial(database, report.trial.duplicateOf).value_or(report).trial;
      if (outcome.status == Status::Checked || outcome.status == Status::Duplicate)
        return;
      found.text += found.trials++ == 0 ? "\n" : ",\n";
      found.text += dumpJson(t4Result(report, outcome, decidingSamples(database, outcome.id)));
      studies.insert(report.study.id);
    });
    if (studies.size() > 1)
      fmt::print(stderr,
                 "warning: these trials are of {} problems or devices, which only tiletune tells "
                 "apart in T4; --set, --target and --device choose among them\n",
                 studies.size());
    std::string text = dumpJson(t4Header());
    text.insert(text.size() - 1, R"(,"results":[)" + found.text + "\n]");
    return {found.trials, text + "\n"};
  }

  Export csv() {
    Export found;
    found.trials = writeCsv(
        [&](const auto &add) {
          currentTrials(database, filter, [&](const TrialReport &report) { add(toJson(report)); });
        },
        [&](const std::string &text) { found.text += text; });
    return found;
  }

  Rebuilt rebuildWinner(const TrialReport &winner, const char *stage) {
    if (winner.study.isImported())
      throw InputError("an imported trial has no schedule and no code to export");
    Rebuilt rebuilt = rebuild(winner, loadRecipe(database, winner.study.id),
                              Seconds(options.timeout), Compile::Mode::ScheduleOnly);
    if (rebuilt.failure || !rebuilt.find(stage))
      throw InputError(fmt::format("the stored text of trial {} no longer compiles: {}",
                                   winner.trial.id, rebuilt.failure.value_or(Failure()).reason));
    return rebuilt;
  }

  [[noreturn]] static void refuseSeveral(const std::vector<TrialReport> &winners,
                                         const char *limit) {
    std::string listed;
    for (std::size_t i = 0; i < std::min<std::size_t>(winners.size(), 10); ++i)
      listed += "\n  " + headingOf(winners[i].study);
    throw InputError(fmt::format("{}, but {} winners match; choose with --set, --target, --device, "
                                 "--threads or --cache:{}",
                                 limit, winners.size(), listed));
  }

  Export schedule(const std::vector<TrialReport> &winners) {
    if (winners.size() > 1)
      refuseSeveral(winners, "a schedule is for one problem on one device");
    const Rebuilt rebuilt = rebuildWinner(winners[0], "resolved");
    const std::string &module = *rebuilt.find("resolved");
    std::string use =
        "// Apply it with: mlir-opt FILE --transform-interpreter=debug-payload-root-tag=payload";
    if (rebuilt.needsOurOps()) {
      constexpr const char *remark = "this schedule needs tiletune's own ops, which stock mlir-opt "
                                     "lacks; apply it with: tune-compile FILE --emit scheduled";
      fmt::print(stderr, "warning: {}\n", remark);
      use = fmt::format("// Note: {}", remark);
    }
    return {1, fmt::format("// {}\n// {}\n{}\n{}\n", headingOf(winners[0].study),
                           printable(describe(winners[0].trial.config)), use, module)};
  }

  Export library(const std::vector<TrialReport> &winners) {
    const Study &first = winners[0].study;
    std::vector<LibraryKernel> kernels;
    for (const TrialReport &winner : winners) {
      const Study &study = winner.study;
      if (std::tie(study.device, study.threads, study.cache) !=
          std::tie(first.device, first.threads, first.cache))
        refuseSeveral(winners, "a library is for one device, thread count and cache mode");
      const Rebuilt rebuilt = rebuildWinner(winner, "payload");
      kernels.push_back({winner, loadKernel(database, winner.trial.kernel), rebuilt.operands,
                         rebuilt.machine, rebuilt.cpuFeatures});
    }
    std::set<std::string> known;
    for (const TrialReport &winner : winners)
      known.insert(canonicalKey(winner.study.problem));
    for (const Study &study : timedStudies(database, first.space))
      if (std::tie(study.device, study.threads, study.cache) ==
              std::tie(first.device, first.threads, first.cache) &&
          hasValues({.study = study}, filter.values) &&
          known.insert(canonicalKey(study.problem)).second)
        fmt::print(stderr,
                   "warning: left out, since it has no winner in the version last tuned: {}\n",
                   headingOf(study));
    return {winners.size(), "", libraryFiles(kernels)};
  }

  const Options &options;
  Database &database;
  Filter filter;
  Query currentTrials = markingStale(options, forEachCurrentTrial, /*warn=*/true);
};

/// Returns their paths.
std::vector<std::string> writeFolder(const Options &options, const Export &found) {
  std::error_code error;
  if (fs::create_directories(options.output, error); error)
    throw InputError("cannot make the folder " + options.output + ": " + error.message());
  std::map<fs::path, std::string> files;
  std::vector<std::string> paths;
  for (const auto &[name, text] : found.files) {
    paths.push_back(fs::path(options.output) / name);
    files[checkOutputPath(options, paths.back())] = text;
  }
  writeFiles(files, /*overwrite=*/true);
  return paths;
}

} // namespace

int runExport(const Options &options) {
  // A file size limit is then an error, after which the partial file is removed.
  std::signal(SIGXFSZ, SIG_IGN);
  const bool toStdout = options.output.empty() || options.output == "-";
  if (options.format == "library" && toStdout)
    throw InputError("a library is two files; name their folder with -o");
  Database database(options.database, Database::Mode::Read);
  Filter filter = filterOf(options);
  Export found = Exporter(options, database, filter).run();
  if (found.trials == 0 && !std::exchange(filter.imported, true)) {
    found = Exporter(options, database, filter).run();
    if (found.trials > 0)
      fmt::print(stderr, "warning: none of these trials was measured here; all are imported\n");
  }
  if (found.trials == 0) {
    if (options.json)
      printJson(nullptr);
    return reportNoMatch(options, database, "trial of the version last tuned");
  }
  if (toStdout) {
    if (options.json && (options.format == "csv" || options.format == "schedule"))
      printJson({{"text", found.text}, {"trials", found.trials}});
    else
      fmt::print("{}", found.text);
    return Success;
  }
  std::vector<std::string> paths = {options.output};
  if (found.files.empty())
    writeOutput(options, found.text);
  else
    paths = writeFolder(options, found);
  if (options.json)
    printJson({{"file", options.output}, {"files", paths}, {"trials", found.trials}});
  else
    fmt::print("wrote {} trial{} to {}\n", found.trials, found.trials == 1 ? "" : "s",
               printable(fmt::format("{}", fmt::join(paths, " and "))));
  return Success;
}

} // namespace tiletune
