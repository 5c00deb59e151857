#pragma once

// The options of the calls in Tuner.h. docs/commands.md describes the flags that they stand for.

#include "core/Target.h"
#include "results/Filter.h"
#include "tuner/loop/Budget.h"
#include "tuner/loop/Event.h"

#include <filesystem>
#include <set>
#include <stop_token>

namespace tiletune::inline tuner_run {

/// Where kernels are compiled, run and stored.
struct TunerOptions {
  std::filesystem::path database = "tune.db";
  /// Without one, a GPU if one answers, else the CPU.
  std::optional<Target> target;
  std::string arch; ///< Empty for the device's own.
  /// A runner for each of these GPUs; for all if it is empty. Without it, the first GPU.
  std::optional<std::vector<int>> gpus;
  std::size_t runners = 0; ///< How many `launcher` starts; 0 for one.
  /// The words that go before each runner's command, and before each compile worker's.
  std::vector<std::string> launcher;
  std::vector<std::string> compileLauncher;
  /// Where tune-compile and tune-run are: behind a launcher if there is one, else here. If it is
  /// empty, they are those that were installed with the library.
  std::filesystem::path workerFolder;
  std::size_t jobs = 0; ///< Compile workers; 0 for one for each CPU, up to 16.
  int threads = 0;      ///< The most that a CPU kernel may use; 0 for all.
  CacheMode cache = CacheMode::Cold;
  Seconds timeout{30};              ///< For one candidate's compilation, or one run of it.
  std::vector<std::string> command; ///< Is stored with each run, to say what started it.
};

struct TuneOptions {
  Budget budget = Seconds(60); ///< For each problem.
  StrategyKind strategy = StrategyKind::Auto;
  std::uint64_t seed = 0;
  Bindings set; ///< Each pins a parameter, or overrides a value in every problem.
  Shard shard;
  std::set<Status> retry; ///< Stored trials with these statuses are tried again.
  bool warmStart = true;
  EventHandler onEvent;
  std::stop_token stop;
  bool allBlocks = false; ///< In a check on the emulator, every block gets every check.
};

/// Where a check runs kernels that are for a GPU.
enum class CheckMode : std::uint8_t {
  Emulator,
  Gpu,
  Profile, ///< On the GPU, for compute-sanitizer or ncu, and without the database.
};

struct RegressOptions {
  Filter filter; ///< Its values, cache mode and threads choose among the winners.
  double threshold = 0.05;
  Seconds budget{30};  ///< For timing one winner. A clear case takes far less.
  bool accept = false; ///< Whether the current code, if it is right, becomes the baseline.
  std::uint64_t seed = 0;
  EventHandler onEvent;
  std::stop_token stop;
};

/// What came of tuning or checking a space.
struct RunReport {
  std::string space;
  Target target = Target::Cpu;
  std::string device;                ///< The first, where there were several models.
  std::vector<Summary> summaries;    ///< One for each problem and model of device.
  std::vector<RunnerReport> runners; ///< Only where there were several, or remote ones.
  bool interrupted = false;
};

} // namespace tiletune::inline tuner_run
