#include "tuner/run/TuningRun.h"

#include "core/Error.h"
#include "core/Interrupt.h"
#include "tuner/run/DeviceTuner.h"

#include <fmt/format.h>

#include <algorithm>

namespace tiletune::inline tuner_run {
namespace {

class TuningRun {
public:
  TuningRun(const SpaceSource &space, const RunRequest &request) : space(space), request(request) {}

  RunReport run() {
    try {
      if (!request.tuner.launcher.empty())
        checkBeforeQueueing();
      const std::vector<GpuNumbers> groups = devices.groupRunners();
      for (const GpuNumbers &gpus : groups)
        if (!report.interrupted)
          tuneGroup(gpus, &gpus == &groups.back());
    } catch (const Interrupted &) {
      report.interrupted = true;
    }
    return std::move(report);
  }

private:
  /// A tool must see every candidate run, and what happens under it says little about the kernel.
  Database openDatabase() const {
    return {request.tuner.database,
            request.check == CheckMode::Profile ? Database::Mode::Scratch : Database::Mode::Write};
  }

  /// A mistake in the input should not come to light only after an hour in a cluster's queue.
  void checkBeforeQueueing() {
    if (const std::optional<Machine> machine = devices.knownMachine())
      readSpace(*machine);
    else if (!space.dependsOnTarget())
      readSpace(anyMachine());
    openDatabase();
  }

  /// A fault in the last problem should not wait until the others have been tuned.
  void readSpace(const Machine &machine) {
    file = space.read(machine);
    problems = selectProblems(file, request.tuning.set);
    for (const Bindings &bindings : problems) {
      const Problem problem = instantiate(file, bindings, request.tuning.set);
      const Value::List variables = problem.space.variables(ValidSet(problem.space).nearest({}));
      for (const Template &source : file.sources)
        source.render(variables);
    }
    for (std::size_t i = problems[0].size(); i < file.names.size(); ++i)
      if (std::ranges::none_of(file.sources,
                               [&](const Template &source) { return source.uses(i); }))
        events.warnOnce(fmt::format(
            "the parameter '{0}' changes nothing, since no MLIR file has ${{{0}}}", file.names[i]));
  }

  void tuneGroup(const GpuNumbers &gpus, bool isLast) {
    std::unique_ptr<RunnerPool> runners;
    try {
      runners = devices.startRunners(gpus);
    } catch (const EnvironmentError &error) {
      if (runId == 0 && isLast)
        throw;
      events.warnOnce(std::string("going on without one model of GPU: ") + error.what());
      return;
    }
    const DeviceInfo &device = runners->device();
    readSpace(devices.machineFor(device));
    DeviceTuner tuner(request, file, devices, *runners, events);
    Database database = openDatabase();
    if (runId == 0) {
      runId = recordRun(database, describeRun(file, request.tuner.command));
      report = {file.name, device.machine.target, device.name};
    }
    for (const Bindings &problem : problems) {
      const Summary &summary = report.summaries.emplace_back(tuner.tune(problem, database, runId));
      events.emit(ProblemEvent{summary});
      report.interrupted = summary.interrupted;
      if (report.interrupted)
        break;
    }
    if (!request.tuner.launcher.empty() || request.tuner.gpus || gpus.size() > 1)
      reportRunners(*runners, gpus);
  }

  void reportRunners(const RunnerPool &runners, const GpuNumbers &gpus) {
    RunnersEvent event;
    for (const auto &[host, kernels, losses] : runners.tallies()) {
      const int gpu = gpus[event.runners.size()];
      event.runners.push_back(
          {host, request.tuner.gpus ? std::optional(gpu) : std::nullopt, kernels, losses});
    }
    events.emit(event);
    std::ranges::move(event.runners, std::back_inserter(report.runners));
  }

  const SpaceSource &space;
  const RunRequest &request;
  EventSink events{request.tuning.onEvent};
  const DeviceSelection devices{request.tuner, request.check, events, request.tuning.allBlocks};
  SpaceFile file;
  std::vector<Bindings> problems;
  RowId runId = 0;
  RunReport report;
};

} // namespace

RunReport runTuning(const SpaceSource &space, const TunerOptions &tuner, const TuneOptions &tuning,
                    std::optional<CheckMode> check) {
  const InterruptScope scope({tuning.stop});
  return TuningRun(space, {tuner, tuning, check}).run();
}

} // namespace tiletune::inline tuner_run
