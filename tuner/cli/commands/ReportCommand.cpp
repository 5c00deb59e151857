// tune report [NAME] -o FILE.html

#include "core/Digest.h"
#include "core/Error.h"
#include "core/Text.h"
#include "tuner/cli/output/JsonOutput.h"
#include "tuner/cli/output/OutputFile.h"
#include "tuner/cli/output/QueryOutput.h"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

namespace tiletune::inline tuner_cli {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

/// Changes with each write to the database.
std::string stampOf(const std::string &database) {
  std::string stamp;
  std::error_code missing;
  const fs::path real = fs::weakly_canonical(database, missing);
  for (const fs::path &file : {real, fs::path(real.string() + "-wal")})
    if (const auto bytes = fs::file_size(file, missing); !missing && bytes > 0)
      stamp += fmt::format("{} {};", bytes,
                           fs::last_write_time(file, missing).time_since_epoch().count());
  return digest({stamp});
}

/// Rewrites `file` until the command is interrupted. The database need not exist yet.
void watchDatabase(const SharedOptions &shared, const std::string &space, const std::string &file) {
  const std::string database = shared.database();
  const std::string script = file + ".revision.js";
  const auto write = [&](const PageRevision &revision) {
    writeOutput(file, Results(database).dashboard(space, revision).html, database);
    writeOutput(script, revision.script(), database);
  };
  PageRevision revision{fs::path(script).filename()};
  catchInterrupts();
  for (Seconds next{}; !interruptRequested(); std::this_thread::sleep_for(100ms)) {
    const Seconds start = steadyNow();
    if (start < next)
      continue;
    const std::string stamp = stampOf(database);
    if (stamp == revision.name)
      continue;
    if (revision.name.empty())
      Console().say(fmt::format("writing {} as trials arrive; Ctrl-C stops", printable(file)));
    revision.name = stamp;
    try {
      write(revision);
    } catch (const Interrupted &) {
      break;
    }
    // It uses at most a twentieth of a core, so that it disturbs few measurements.
    next = start + std::max<Seconds>(1s, 20 * (steadyNow() - start));
  }
  write({});
  fs::remove(script);
  throw Interrupted();
}

} // namespace

int ReportCommand::run(const SharedOptions &shared) const {
  const std::string file = output.empty() ? ReportCommand().output : output;
  if (watch && (file == "-" || shared.json))
    throw InputError("--watch rewrites a file, so it does not go with --json or with -o -");
  if (watch)
    watchDatabase(shared, space, file);
  Query query(shared, {.space = space});
  const std::vector<std::string> spaces = query.results.spaces();
  if (!space.empty() && std::ranges::find(spaces, space) == spaces.end()) {
    if (shared.json)
      printJson(nullptr);
    return query.reportNoMatch("trial");
  }
  if (spaces.empty())
    query.console.warn(printable(query.explainNoMatch("trial")));

  const Dashboard report = query.results.dashboard(space);
  if (file == "-") {
    if (shared.json)
      printJson({{"text", report.html}});
    else
      fmt::print("{}", report.html);
    return Success;
  }
  writeOutput(file, report.html, shared.database());
  if (shared.json) {
    printJson({{"file", file},
               {"bytes", report.html.size()},
               {"studies", report.studies},
               {"stored_trials", report.storedTrials},
               {"shown_trials", report.shownTrials},
               {"left_out", report.leftOut}});
    return Success;
  }
  fmt::print("wrote {} ({}), with {} of {} trials\n", printable(file),
             formatBytes(static_cast<double>(report.html.size())), report.shownTrials,
             report.storedTrials);
  for (const std::string &note : report.leftOut)
    fmt::print("  left out: {}\n", note);
  return Success;
}

} // namespace tiletune::inline tuner_cli
