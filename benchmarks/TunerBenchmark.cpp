// The tuner's own costs: compiling beside the stock tools, memory, and the delay after Ctrl-C.

#include "benchmarks/Ratios.h"
#include "core/Error.h"
#include "tuner/space/Problem.h"
#include "tuner/space/ValidSet.h"
#include "tuner/workers/CompilePool.h"
#include "tuner/workers/RunnerLink.h"

#include <benchmark/benchmark.h>

#include <csignal>
#include <fstream>
#include <unistd.h>

namespace tiletune {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

/// A candidate of copy3d for the CPU, as a request and as two files.
Compile writeCandidate(const fs::path &folder) {
  const SpaceFile file = readSpaceFile(STOCK_FOLDER "/copy3d.json", Target::Cpu);
  const Problem problem = instantiate(file, file.problems[0], {});
  const Value::List variables = problem.space.variables(
      ValidSet(problem.space).nearest(problem.preferred.value_or(Bindings())));
  RunnerLink runner({});
  runner.open({});
  Compile request{.sources = {file.sources[0].render(variables), file.sources[1].render(variables)},
                  .machine = runner.device().machine};
  std::ofstream(folder / "payload.mlir") << request.sources[0].text;
  std::ofstream(folder / "schedule.mlir") << request.sources[1].text;
  return request;
}

double peakResidentMebibytes(pid_t process) {
  std::ifstream status("/proc/" + std::to_string(process) + "/status");
  std::string word;
  while (status >> word && word != "VmHWM:")
    ;
  double kibibytes = 0;
  status >> kibibytes;
  return kibibytes / 1024;
}

/// Tunes copy3d at full size for a while. The time is from Ctrl-C to the end of the process.
void interruptTuning(benchmark::State &state, const fs::path &folder) {
  while (state.KeepRunning()) {
    Process tune({programFolder() / "tune", "--space", "copy3d.json", "--db", folder / "tune.db"});
    if (tune.wait(10s))
      throw EnvironmentError("tune ended early: " + finish(tune, 1s).errors);
    state.counters["tune_peak_MiB"] = peakResidentMebibytes(tune.id());
    const Seconds start = steadyNow();
    kill(tune.id(), SIGINT);
    finish(tune, 60s);
    state.SetIterationTime((steadyNow() - start).count());
  }
}

int run(int argc, char **argv, const fs::path &folder) {
  Compile request = writeCandidate(folder);
  CompilePool pool({}, 1);
  const auto ours = [&] {
    if (!std::holds_alternative<Compiled>(pool.compile(1, [&](std::size_t) { return request; })[0]))
      throw EnvironmentError("tune-compile refused the candidate");
  };
  const auto stock = [&] {
    const ProcessResult result = runCommand({STOCK_FOLDER "/lower.sh", folder / "payload.mlir",
                                             folder / "schedule.mlir", folder / "out.o"},
                                            60s);
    if (!result.status.succeeded())
      throw EnvironmentError("the stock pipeline failed: " + result.errors);
  };
  for (const auto &[name, compile] : std::map<std::string, std::function<void()>>{
           {"compile/tiletune", ours}, {"compile/stock", stock}}) {
    compile();
    benchmark::RegisterBenchmark(name.c_str(),
                                 [body = compile](benchmark::State &state) {
                                   while (state.KeepRunning())
                                     body();
                                 })
        ->UseRealTime()
        ->MinTime(0.1)
        ->Repetitions(41)
        ->Unit(benchmark::kMillisecond);
  }
  benchmark::RegisterBenchmark("interrupt", interruptTuning, folder)
      ->UseManualTime()
      ->Iterations(1)
      ->Repetitions(3)
      ->Unit(benchmark::kMillisecond);
  return runAndCompare(argc, argv,
                       {{"compiling a copy: the stock tools' time over ours", "compile/stock",
                         "compile/tiletune", 5}});
}

} // namespace
} // namespace tiletune

int main(int argc, char **argv) {
  return tiletune::reportingErrors("tuner-benchmark", [&] {
    const auto folder =
        std::filesystem::temp_directory_path() / ("tiletune-" + std::to_string(getpid()));
    std::filesystem::create_directory(folder);
    const int status = tiletune::run(argc, argv, folder);
    std::filesystem::remove_all(folder);
    return status;
  });
}
