// tune import FILE...

#include "core/Error.h"
#include "core/Interrupt.h"
#include "core/Text.h"
#include "core/Version.h"
#include "results/StudyText.h"
#include "tuner/cli/Commands.h"
#include "tuner/cli/output/Console.h"
#include "tuner/cli/output/JsonOutput.h"
#include "tuner/formats/RecordFile.h"

#include <fmt/format.h>

namespace tiletune::inline tuner_cli {
namespace {

void applyOptions(const ImportCommand &options, const Bindings &settings, Recording &recording) {
  if (!options.space.empty())
    recording.space = options.space;
  if (!options.device.empty())
    recording.device = options.device;
  for (const Binding &setting : settings) {
    if (lookup(recording.trials[0].config, setting.name))
      throw InputError(fmt::format("--set {}: that is a parameter in {}; here --set describes the "
                                   "problem",
                                   setting.name, recording.file));
    std::erase_if(recording.problem, [&](const Binding &old) { return old.name == setting.name; });
    recording.problem.push_back(setting);
  }
}

void print(const SharedOptions &options, const std::vector<Recording> &recordings,
           const std::vector<ImportResult> &results) {
  Json imports = Json::array();
  for (std::size_t i = 0; i < results.size(); ++i) {
    const auto &[study, added, known, repeated] = results[i];
    imports.push_back({{"file", recordings[i].file},
                       {"space", study.space},
                       {"problem", toJson(study.problem)},
                       {"device", study.device},
                       {"added", added},
                       {"known", known},
                       {"repeated", repeated}});
    if (!options.json)
      fmt::print(
          "{}: {}\n  {} trials = {} added + {} imported before{}\n", printable(recordings[i].file),
          headingOf(study), added + known + repeated, added, known,
          repeated == 0 ? ""
                        : fmt::format(" + {} left out, which repeat a configuration", repeated));
  }
  if (options.json)
    printJson(imports);
}

} // namespace

int ImportCommand::run(const SharedOptions &shared) const {
  Console console;
  const ReadOptions reading{timeUnit, std::bind_front(&Console::warn, &console)};
  // Every file is read before the database is opened, so that a damaged one leaves no trace.
  std::vector<Recording> recordings;
  for (const std::string &file : files) {
    for (Recording &recording : readRecordFile(file, reading)) {
      applyOptions(*this, shared.tuning.set, recording);
      recordings.push_back(std::move(recording));
    }
  }
  catchInterrupts();
  Database database(shared.tuner.database, Database::Mode::Write);
  const Run record{.version = std::string(releaseVersion()),
                   .command = dumpJson(shared.tuner.command)};
  print(shared, recordings, importRecordings(database, record, recordings));
  return Success;
}

} // namespace tiletune::inline tuner_cli
