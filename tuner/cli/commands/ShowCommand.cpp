// tune show ID

#include "core/Error.h"
#include "core/TargetTable.h"
#include "core/Text.h"
#include "core/io/AtomicWrite.h"
#include "results/Queries.h"
#include "results/TrialJson.h"
#include "tuner/cli/Commands.h"
#include "tuner/cli/output/Console.h"
#include "tuner/cli/output/JsonOutput.h"
#include "tuner/cli/output/OutputFile.h"
#include "tuner/cli/output/TrialText.h"
#include "tuner/export/Reproducer.h"
#include "tuner/run/Staleness.h"

#include <fmt/format.h>

namespace tiletune::inline tuner_cli {
namespace {

using Emit = ShowCommand::Emit;
using Stage = Snapshot::Stage;

/// What --emit asks for, as far as the compilation got.
std::string emittedText(Emit emit, const Recompiled &rebuilt) {
  if (emit == Emit::Ptx && infoOf(rebuilt.machine.target).assembly != "ptx")
    throw InputError("this trial is for the CPU, and has no PTX; use --emit asm");
  if (emit != Emit::Ir) {
    const Snapshot *code = rebuilt.find(emit == Emit::Llvm ? Stage::Llvm : Stage::Assembly);
    return code ? code->text : "";
  }
  std::string text;
  for (const auto &[stage, name] : {std::pair(Stage::Payload, "payload"),
                                    {Stage::Scheduled, "scheduled"},
                                    {Stage::Bufferized, "bufferized"},
                                    {Stage::Lowered, "lowered"}})
    if (const Snapshot *ir = rebuilt.find(stage))
      text += fmt::format("{}// Stage: {}\n{}\n", text.empty() ? "" : "// -----\n", name, ir->text);
  return text;
}

void writeRepro(const ShowCommand &options, const TrialReport &report, const Recompiled &rebuilt) {
  makeFolder(options.reproFolder);
  const std::filesystem::path folder = options.reproFolder;
  std::map<std::filesystem::path, std::string> files;
  for (auto &[name, text] : reproFiles(rebuilt, describeFully(report)))
    files[folder / name] = std::move(text);
  writeFiles(files, options.force);
  fmt::print(stderr, "wrote {}\n", printable((folder / "run.sh").string()));
}

} // namespace

int ShowCommand::run(const SharedOptions &shared) const {
  Database database(shared.tuner.database, Database::Mode::Read);
  std::optional<TrialReport> report = findTrial(database, trial);
  if (!report) {
    if (shared.json)
      printJson(nullptr);
    fmt::print(stderr, "tune: {} has no trial {}; see `tune trials`\n",
               printable(shared.database()), trial);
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
  if (emit != Emit::Nothing || !reproFolder.empty()) {
    if (report->study.isImported())
      throw InputError(
          fmt::format("trial {} was imported, so there is no code to show or reproduce", trial));
    const Recompiled rebuilt = recompile(*report, loadRecipe(database, report->study.id),
                                         {.timeout = shared.tuner.timeout});
    if (!rebuilt.caveat.empty())
      Console().warn(printable(rebuilt.caveat));
    if (emit != Emit::Nothing) {
      json["emitted"] = text = emittedText(emit, rebuilt);
      if (rebuilt.failure)
        fmt::print(stderr, "the compilation stops in {}: {}\n", rebuilt.failure->stage,
                   printable(rebuilt.failure->reason));
    }
    if (!reproFolder.empty())
      writeRepro(*this, *report, rebuilt);
  }
  if (shared.json)
    printJson(json);
  else
    fmt::print("{}", printable(text, /*multiline=*/true));
  return text.empty() ? AnswerIsNo : Success;
}

} // namespace tiletune::inline tuner_cli
