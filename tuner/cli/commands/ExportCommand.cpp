// tune export NAME --format FORMAT

#include "core/TargetTable.h"
#include "core/Text.h"
#include "core/io/AtomicWrite.h"
#include "tuner/cli/output/JsonOutput.h"
#include "tuner/cli/output/OutputFile.h"
#include "tuner/cli/output/QueryOutput.h"

#include <fmt/format.h>

namespace tiletune::inline tuner_cli {
namespace {

/// Returns the paths of the files.
std::vector<std::string> writeFolder(const std::string &folder, const Export &found,
                                     const std::string &database) {
  makeFolder(folder);
  std::map<std::filesystem::path, std::string> files;
  std::vector<std::string> paths;
  for (const auto &[name, text] : found.files) {
    paths.push_back(std::filesystem::path(folder) / name);
    files[checkOutputPath(paths.back(), {database})] = text;
  }
  writeFiles(files, /*overwrite=*/true);
  return paths;
}

/// Compiles, verifies and times each answer that was never tuned, under its source's conditions.
void tryNearest(const SharedOptions &shared, const QueryOptions &options) {
  catchInterrupts();
  Query query(shared, options);
  for (const Answer &answer : query.results.nearest(query.filter)) {
    if (answer.exact)
      continue;
    const Study &source = answer.source.study;
    TunerOptions tuner = shared.tuner;
    tuner.target = parseTarget(source.target);
    tuner.threads = source.threads;
    tuner.cache = source.cache == nameOf(CacheMode::Warm) ? CacheMode::Warm : CacheMode::Cold;
    TuneOptions once{
        .budget = std::size_t{1}, .set = answer.problem, .onEvent = query.console.handler()};
    once.set.insert(once.set.end(), answer.config.begin(), answer.config.end());
    const RunReport report = Tuner(tuner).tune(
        SearchSpace::load(options.spaceFile.empty() ? source.spaceFile : options.spaceFile), once);
    if (report.interrupted)
      throw Interrupted();
    for (const ReasonGroup &failed : report.summaries.at(0).reasons)
      query.console.say(printable(fmt::format("tune: the nearest configuration, {}, fails: {}",
                                              describe(answer.config), failed.example.reason)));
  }
}

} // namespace

int ExportCommand::run(const SharedOptions &shared) const {
  const bool toStdout = output.empty() || output == "-";
  if (format == ExportFormat::Library && toStdout)
    throw InputError("a library is two files; name their folder with -o");
  if (nearest)
    tryNearest(shared, *this);
  Query query(shared, *this);
  const Export found = query.results.exportAs(format, query.filter);
  if (found.trials == 0) {
    if (shared.json)
      printJson(nullptr);
    return query.reportNoMatch("trial of the version last tuned");
  }
  if (toStdout) {
    if (shared.json && (format == ExportFormat::Csv || format == ExportFormat::Schedule))
      printJson({{"text", found.text}, {"trials", found.trials}});
    else
      fmt::print("{}", found.text);
    return Success;
  }
  std::vector<std::string> paths = {output};
  if (found.files.empty())
    writeOutput(output, found.text, shared.database());
  else
    paths = writeFolder(output, found, shared.database());
  if (shared.json)
    printJson({{"file", output}, {"files", paths}, {"trials", found.trials}});
  else
    fmt::print("wrote {} trial{} to {}\n", found.trials, found.trials == 1 ? "" : "s",
               printable(fmt::format("{}", fmt::join(paths, " and "))));
  return Success;
}

} // namespace tiletune::inline tuner_cli
