// How throughput grows with stand-in runners, and with real compile workers.

#include "benchmarks/Ratios.h"
#include "core/Error.h"
#include "core/Json.h"
#include "tuner/loop/CandidateCompiler.h"
#include "tuner/search/Order.h"
#include "tuner/workers/RunnerLink.h"

#include <benchmark/benchmark.h>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <unistd.h>

namespace tiletune {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr int trialsPerRunner = 100;
constexpr std::size_t candidates = 48;

void add(const std::string &name, int repetitions, const std::function<void()> &body) {
  benchmark::RegisterBenchmark(name.c_str(),
                               [body](benchmark::State &state) {
                                 while (state.KeepRunning())
                                   body();
                               })
      ->UseRealTime()
      ->Iterations(1)
      ->Repetitions(repetitions)
      ->Unit(benchmark::kMillisecond);
}

/// A whole run of `tune`, with the default strategy and as many compile workers as runners.
void tuneStandIns(int runners, int runMilliseconds) {
  const fs::path database = fs::temp_directory_path() / fmt::format("tiletune-{}.db", getpid());
  const std::string launcher = fmt::format("env STAND_IN_RUN_MS={} STAND_IN_COMPILE_MS={}",
                                           runMilliseconds, runMilliseconds / 4);
  const std::string count = std::to_string(runners);
  const ProcessResult result = runCommand(
      {programFolder() / "tune", "--space", STAND_IN_SPACE, "--db", database, "--json", "--budget",
       std::to_string(trialsPerRunner * runners), "--launcher", launcher, "--runners", count,
       "--compile-launcher", launcher, "--jobs", count, "--worker-dir", STAND_IN_FOLDER},
      600s);
  fs::remove(database);
  if (!result.status.succeeded() ||
      Json::parse(result.output).at("results").at(0).at("tried") != trialsPerRunner * runners)
    throw EnvironmentError("tune did not try every candidate: " + result.errors);
}

/// Compiles random candidates of a shipped space for this CPU.
class CompileLoad {
public:
  CompileLoad(const std::string &space, std::size_t jobs, const Machine &machine)
      : file(readSpaceFile(findSpaceFile(space), Target::Cpu)), pool({}, jobs),
        builder(file, problem, referenceVariables(problem), pool, machine, /*isEmulated=*/false,
                [](const std::string &) {}) {
    const ValidSet valid(problem.space);
    for (const Order order = randomOrder(valid, 0); configs.size() < candidates;)
      configs.push_back(order().value_or(Config()));
    builder.findReference(valid, configs[0], machine);
    run();
  }

  void run() { builder.build(configs); }

private:
  SpaceFile file;
  Problem problem = instantiate(file, file.problems[0], {});
  CompilePool pool;
  CandidateCompiler builder;
  std::vector<Config> configs;
};

int run(int argc, char **argv) {
  std::vector<Ratio> ratios;
  std::map<std::string, double> known;
  // Screening a real kernel takes about 150 ms. The shorter latency shows where the search binds.
  for (const int latency : {150, 50}) {
    const std::string name = fmt::format("runners/{}ms/", latency);
    for (const int runners : {1, 32})
      add(name + std::to_string(runners), runners == 1 ? 1 : 5,
          [=] { tuneStandIns(runners, latency); });
    known[name + "ideal"] = trialsPerRunner * latency / 1e3;
    const double least = latency == 150 ? 0.9 : 0;
    ratios.push_back({fmt::format("32 runners of {} ms: share of 32 times one's", latency),
                      name + "1", name + "32", least});
    ratios.push_back({fmt::format("32 runners of {} ms: share of 32 never idle", latency),
                      name + "ideal", name + "32", least});
  }
  RunnerLink runner({});
  runner.open({});
  for (const std::string space : {"copy3d", "matmul"}) {
    const std::string name = "compile/" + space + "/";
    for (const std::size_t jobs : {1, 2})
      add(name + std::to_string(jobs), space == "copy3d" ? 21 : 5,
          [load = std::make_shared<CompileLoad>(space + ".json", jobs, runner.device().machine)] {
            load->run();
          });
    ratios.push_back(
        {"compiling " + space + ": two workers' speed over one's", name + "1", name + "2", 1.8});
  }
  const int status = runAndCompare(argc, argv, ratios, known);
  benchmark::ClearRegisteredBenchmarks();
  return status;
}

} // namespace
} // namespace tiletune

int main(int argc, char **argv) {
  return tiletune::reportingErrors("scaling-benchmark", [&] { return tiletune::run(argc, argv); });
}
