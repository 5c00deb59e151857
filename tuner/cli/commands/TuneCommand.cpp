// tune --space F, and tune check --space F

#include "core/Error.h"
#include "core/Interrupt.h"
#include "tuner/cli/output/JsonOutput.h"
#include "tuner/cli/output/SummaryJson.h"
#include "tuner/cli/output/SummaryText.h"
#include "tuner/run/DeviceTuner.h"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>

namespace tiletune {
namespace {

class TuneCommand {
public:
  explicit TuneCommand(const Options &options) : options(options) {}

  int run() {
    if (options.launcher)
      checkBeforeQueueing();
    const std::vector<GpuNumbers> groups = groupRunners(options, workers.runners);
    for (const GpuNumbers &gpuNumbers : groups) {
      if (status == WasInterrupted)
        break;
      std::unique_ptr<RunnerPool> runners;
      try {
        runners = startRunners(options, workers.runners, gpuNumbers);
      } catch (const EnvironmentError &error) {
        if (runId == 0 && &gpuNumbers == &groups.back())
          throw;
        console.warn(std::string("going on without one model of GPU: ") + error.what());
        continue;
      }
      tuneWith(std::move(runners), gpuNumbers);
    }
    if (options.json)
      printJson(output);
    return status;
  }

private:
  /// A tool must see every candidate run, and what happens under it says little about the kernel.
  Database::Mode databaseMode() const {
    return options.profile ? Database::Mode::Scratch : Database::Mode::Write;
  }

  /// A slip in the input should not come to light only after an hour in a cluster's queue.
  void checkBeforeQueueing() {
    if (options.target != "auto" || !readSpaceJson(path).contains("targets"))
      readSpace(options.target == "cuda" ? Target::Cuda : Target::Cpu);
    const Database writable(options.database, databaseMode());
  }

  /// A fault in the last problem should not wait until the others have been tuned.
  void readSpace(Target target) {
    file = readSpaceFile(path, target);
    problems = selectProblems(file, request.settings);
    for (const Bindings &bindings : problems) {
      const Problem problem = instantiate(file, bindings, request.settings);
      const Value::List variables = problem.space.variables(ValidSet(problem.space).nearest({}));
      for (const Template &source : file.sources)
        source.render(variables);
    }
    for (std::size_t i = problems[0].size(); i < file.names.size(); ++i)
      if (std::ranges::none_of(file.sources,
                               [&](const Template &source) { return source.uses(i); }))
        console.warn(fmt::format(
            "the parameter '{0}' changes nothing, since no MLIR file has ${{{0}}}", file.names[i]));
  }

  void tuneWith(std::unique_ptr<RunnerPool> runners, const GpuNumbers &gpuNumbers) {
    const DeviceInfo device = runners->device();
    readSpace(device.machine.target);
    DeviceTuner tuner(options, request, file, workers, std::move(runners), console);
    Database database(options.database, databaseMode());
    if (runId == 0) {
      runId = recordRun(database, describeRun(file, options.words));
      output = {{"space", file.name},
                {"target", nameOf(device.machine.target)},
                {"device", device.name},
                {"results", Json::array()}};
    }
    for (const Bindings &problem : problems)
      if (status != WasInterrupted)
        report(tuner.tune(problem, database, runId), database);
    if (options.launcher || options.devices || gpuNumbers.size() > 1)
      reportRunners(tuner.runnerPool(), gpuNumbers);
  }

  void print(const std::string &text) {
    console.clear();
    std::fputs(text.c_str(), options.json ? stderr : stdout);
    std::fflush(stdout);
  }

  void report(const Summary &summary, Database &database) {
    print(describe(summary));
    if (options.json)
      output["results"].push_back(toJson(summary, database));
    if (summary.interrupted)
      status = WasInterrupted;
    else if (summary.passed == 0 && summary.inShard > 0)
      status = AnswerIsNo;
  }

  void reportRunners(const RunnerPool &runners, const GpuNumbers &gpuNumbers) {
    const std::vector<RunnerTally> tallies = runners.tallies();
    print(describe(tallies));
    for (std::size_t slot = 0; slot < tallies.size(); ++slot) {
      const auto &[host, kernels, losses] = tallies[slot];
      output["runners"].push_back({{"host", host.empty() ? Json() : Json(host)},
                                   {"gpu", options.devices ? Json(gpuNumbers[slot]) : Json()},
                                   {"kernels", kernels},
                                   {"losses", losses}});
    }
  }

  const Options &options;
  const TuningRequest request{parseBudget(options.budget.value_or("60s")),
                              parseSettings(options.settings), parseShard(options.shard)};
  const std::filesystem::path path = findSpaceFile(options.space);
  Console console;
  const Workers workers{options, console};
  SpaceFile file;
  std::vector<Bindings> problems;
  RowId runId = 0;
  Json output;
  int status = Success;
};

} // namespace

int runTune(const Options &options) {
  catchInterrupts();
  // A file size limit is then an error that SQLite handles, like a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  return TuneCommand(options).run();
}

int runCheck(const Options &options) {
  Options checking = options;
  checking.checkOnly = true;
  checking.onGpu |= options.profile;
  return runTune(checking);
}

} // namespace tiletune
