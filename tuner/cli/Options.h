#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace tiletune {

/// The command line. An option means the same in every command that takes it; an empty or zero
/// value stands for one that was not given.
struct Options {
  std::vector<std::string> words; ///< As they were given.
  std::string space;              ///< A file, or for a query a space's name.
  std::string database = "tune.db";
  std::string target = "auto";
  std::string arch;
  std::vector<std::string> settings;
  std::string strategy = "auto";
  std::optional<std::string> budget;
  std::uint64_t seed = 0;
  std::size_t jobs = 0;
  int threads = 0;
  double timeout = 30;
  std::string cache;
  std::vector<std::string> retry;
  std::string status;
  bool json = false;
  bool list = false;
  std::size_t sample = 0;
  bool checkOnly = false;
  bool onGpu = false;
  bool profile = false;
  std::int64_t trial = 0;
  std::string emit;
  std::string repro;
  std::string entry;
  bool force = false;
  bool noWarmStart = false;
  bool imported = false;
  std::vector<std::string> files; ///< To import, a replay's priors, or databases.
  std::size_t seeds = 1;
  std::size_t batch = 1;
  double noise = 0;
  std::string device;
  std::string timeUnit;
  std::string format;
  std::string output;
  std::string spaceFile; ///< For a query, where `space` is a name.
  std::size_t top = 0;
  bool nearest = false;
  bool csv = false;
  std::string threshold = "5%";
  bool accept = false;
  std::string markdown;
  std::string junit;
  std::optional<std::string> devices;
  std::size_t runners = 0;
  std::optional<std::string> launcher;
  std::optional<std::string> compileLauncher;
  std::string workerDir;
  std::string shard = "0/1";
};

// Each command returns its exit status.
int runTune(const Options &options);
int runCheck(const Options &options);
int runInit(const Options &options);
int runShow(const Options &options);
int runSpace(const Options &options);
int runBest(const Options &options);
int runTrials(const Options &options);
int runReplay(const Options &options);
int runImport(const Options &options);
int runMerge(const Options &options);
int runExport(const Options &options);
int runReport(const Options &options);
int runRegress(const Options &options);
int runCompare(const Options &options);
int runDoctor(const Options &options);

} // namespace tiletune
