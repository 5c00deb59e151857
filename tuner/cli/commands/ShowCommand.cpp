// tune show ID

#include "core/Error.h"
#include "core/Text.h"
#include "core/io/AtomicWrite.h"
#include "results/Queries.h"
#include "results/TrialJson.h"
#include "tuner/cli/Options.h"
#include "tuner/cli/output/JsonOutput.h"
#include "tuner/cli/output/TrialText.h"
#include "tuner/export/Reproducer.h"
#include "tuner/run/Staleness.h"

#include <fmt/format.h>

namespace tiletune {
namespace {

/// What --emit asks for, as far as the compilation got.
std::string emittedText(const std::string &emit, const Recompiled &rebuilt) {
  if (emit == "ptx" && rebuilt.machine.target != Target::Cuda)
    throw InputError("this trial is for the CPU, and has no PTX; use --emit asm");
  if (emit != "ir") {
    const std::string *text = rebuilt.find(emit == "llvm" ? "llvm" : "asm");
    return text ? *text : "";
  }
  std::string text;
  for (const char *stage : {"payload", "scheduled", "bufferized", "lowered"})
    if (const std::string *ir = rebuilt.find(stage))
      text += fmt::format("{}// Stage: {}\n{}\n", text.empty() ? "" : "// -----\n", stage, *ir);
  return text;
}

void writeRepro(const Options &options, const TrialReport &report, const Recompiled &rebuilt) {
  const std::filesystem::path folder = options.repro;
  std::error_code error;
  if (std::filesystem::create_directories(folder, error); error)
    throw InputError("cannot make the folder " + options.repro + ": " + error.message());
  std::map<std::filesystem::path, std::string> files;
  for (auto &[name, text] : reproFiles(rebuilt, describeFully(report)))
    files[folder / name] = std::move(text);
  writeFiles(files, options.force);
  fmt::print(stderr, "wrote {}\n", printable((folder / "run.sh").string()));
}

} // namespace

int runShow(const Options &options) {
  Database database(options.database, Database::Mode::Read);
  std::optional<TrialReport> report = findTrial(database, options.trial);
  if (!report) {
    if (options.json)
      printJson(nullptr);
    fmt::print(stderr, "tune: {} has no trial {}; see `tune trials`\n", printable(options.database),
               options.trial);
    return AnswerIsNo;
  }
  report->study.stale = Staleness(database, "").isStale(report->study);
  Json json = toJson(*report);
  json["samples"] = Json::array();
  std::string text = describeFully(*report);
  for (const auto &[phase, times] : loadSamples(database, report->trial.id)) {
    json["samples"].push_back({{"phase", phase}, {"times_us", times}});
    text += fmt::format("  {:<11}{:.5g} us\n", printable(phase), fmt::join(times, " "));
  }
  if (!options.emit.empty() || !options.repro.empty()) {
    if (report->study.isImported())
      throw InputError(fmt::format(
          "trial {} was imported, so there is no code to show or reproduce", options.trial));
    const Recompiled rebuilt =
        recompile(*report, loadRecipe(database, report->study.id), Seconds(options.timeout));
    if (!rebuilt.caveat.empty())
      fmt::print(stderr, "warning: {}\n", printable(rebuilt.caveat));
    if (!options.emit.empty()) {
      json["emitted"] = text = emittedText(options.emit, rebuilt);
      if (rebuilt.failure)
        fmt::print(stderr, "the compilation stops in {}: {}\n", rebuilt.failure->stage,
                   printable(rebuilt.failure->reason));
    }
    if (!options.repro.empty())
      writeRepro(options, *report, rebuilt);
  }
  if (options.json)
    printJson(json);
  else
    fmt::print("{}", printable(text, /*multiline=*/true));
  return text.empty() ? AnswerIsNo : Success;
}

} // namespace tiletune
