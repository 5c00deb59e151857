// tune export NAME --format t4

#include "core/Error.h"
#include "core/Text.h"
#include "tuner/NewFiles.h"
#include "tuner/cli/JsonOutput.h"
#include "tuner/cli/Query.h"
#include "tuner/formats/T4.h"

#include <fmt/format.h>

#include <set>

namespace tiletune {
namespace {

struct Export {
  std::string results; ///< One to a line.
  std::size_t trials = 0;
  std::set<RowId> studies;
};

/// Those that the trial's time comes from: its last, but for controls.
std::vector<double> decidingSamples(Database &database, RowId trial) {
  std::vector<double> last;
  for (auto &[phase, times] : loadSamples(database, trial))
    if (phase != "control")
      last = std::move(times);
  return last;
}

Export collect(Database &database, const Filter &filter) {
  Export found;
  forEachCurrentTrial(database, filter, [&](const TrialReport &report) {
    const Trial outcome = findTrial(database, report.trial.duplicateOf).value_or(report).trial;
    if (outcome.status == Status::Checked || outcome.status == Status::Duplicate)
      return;
    found.results += found.trials++ == 0 ? "\n" : ",\n";
    found.results += dumpJson(t4Result(report, outcome, decidingSamples(database, outcome.id)));
    found.studies.insert(report.study.id);
  });
  return found;
}

void write(const Options &options, const std::string &text) {
  const std::filesystem::path path = options.output;
  std::error_code ignored;
  if (std::filesystem::equivalent(path, options.database, ignored))
    throw InputError(options.output + " is the database; name another file with -o");
  if (!std::filesystem::is_directory(std::filesystem::absolute(path).parent_path(), ignored))
    throw InputError("cannot create " + options.output + ": its folder does not exist");
  if (std::filesystem::is_other(path, ignored))
    throw InputError(options.output + " is not a plain file; leave -o out to write to stdout");
  // Through a link, not over it.
  const bool isLink = std::filesystem::is_symlink(path, ignored);
  writeFiles({{isLink ? std::filesystem::weakly_canonical(path) : path, text}}, /*overwrite=*/true);
}

} // namespace

int runExport(const Options &options) {
  Database database(options.database, Database::Mode::Read);
  Filter filter = filterOf(options);
  Export found = collect(database, filter);
  if (found.trials == 0 && !std::exchange(filter.imported, true)) {
    found = collect(database, filter);
    if (found.trials > 0)
      fmt::print(stderr, "warning: none of these trials was measured here; all are imported\n");
  }
  if (found.trials == 0) {
    if (options.json)
      printJson(nullptr);
    fmt::print(stderr, "tune: {}\n",
               printable(explainNoMatch(options, database, "trial of the version last tuned")));
    return AnswerIsNo;
  }
  if (found.studies.size() > 1)
    fmt::print(stderr,
               "warning: these trials are of {} problems or devices, which only tiletune tells "
               "apart in T4; --set and --target choose among them\n",
               found.studies.size());
  std::string text = dumpJson(t4Header());
  text.insert(text.size() - 1, R"(,"results":[)" + found.results + "\n]");
  if (options.output.empty() || options.output == "-") {
    std::puts(text.c_str());
    return Success;
  }
  write(options, text + "\n");
  if (options.json)
    printJson({{"file", options.output}, {"trials", found.trials}});
  else
    fmt::print("wrote {} trials to {}\n", found.trials, printable(options.output));
  return Success;
}

} // namespace tiletune
