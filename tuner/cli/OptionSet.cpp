#include "tuner/cli/OptionSet.h"

#include "core/Outcome.h"
#include "tuner/search/Strategy.h"

namespace tiletune {

CLI::Validator isStatus() {
  return CLI::IsMember(std::vector<std::string>(statusNames.begin(), statusNames.end()));
}

void OptionSet::addJson(CLI::App &to) {
  to.add_flag("--json", options.json, "Print one JSON value");
}

void OptionSet::addTarget(CLI::App &to) {
  to.add_option("--target", options.target, "auto is CUDA where a GPU answers, else the CPU")
      ->check(CLI::IsMember({"auto", "cuda", "cpu"}));
}

void OptionSet::addDatabase(CLI::App &to) {
  to.add_option("--db", options.database, "The database; else $TUNE_DB, else tune.db")
      ->type_name("FILE");
}

void OptionSet::addSettings(CLI::App &to, const char *description) {
  to.add_option("--set", options.settings, description)
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

void OptionSet::addSeed(CLI::App &to) {
  to.add_option("--seed", options.seed, "For every random choice; 0 if not given")
      ->check(between<std::uint64_t>(0, UINT64_MAX));
}

void OptionSet::addConditions(CLI::App &to, const char *threads, const char *cache) {
  to.add_option("--threads", options.threads, threads)->check(between(1, 65536));
  to.add_option("--cache", options.cache, cache)->check(CLI::IsMember({"cold", "warm"}));
}

void OptionSet::addTimeout(CLI::App &to) {
  to.add_option("--timeout", options.timeout,
                "Seconds for one candidate's compile or run; 30 if not given")
      ->check(between(0.001, 1e6));
}

void OptionSet::addStrategy(CLI::App &to) {
  to.add_option("--strategy", options.strategy, "How to search")
      ->check(CLI::IsMember(strategyNames()));
  to.add_flag("--no-warm-start", options.noWarmStart,
              "Do not learn from the trials of other problems and devices");
}

void OptionSet::addForce(CLI::App &to) {
  to.add_flag("--force", options.force, "Overwrite files that exist");
}

void OptionSet::addDevice(CLI::App &to) {
  to.add_option("--device", options.device, "Only this device; a part of its name will do");
}

void OptionSet::addFilters(CLI::App &to) {
  addTarget(to);
  addSettings(to, "Only where the problem or the configuration has this value; repeats");
  addConditions(to, "Only with this many threads", "Only with this cache mode");
}

void OptionSet::addQueryOptions(CLI::App &to) {
  to.add_option("name", options.space, "A space's name; all spaces if not given");
  to.add_option("--space", options.spaceFile,
                "The space's file, if it has moved since it was tuned")
      ->type_name("FILE");
  addDatabase(to);
  addDevice(to);
  addFilters(to);
}

void OptionSet::addImported(CLI::App &to) {
  to.add_flag("--imported", options.imported, "Include imported trials");
}

void OptionSet::addTimeUnit(CLI::App &to) {
  to.add_option("--time-unit", options.timeUnit, "ns, us, ms or s, for a file that names none")
      ->type_name("UNIT");
}

void OptionSet::addSearchOptions(CLI::App &to) {
  addTarget(to);
  to.add_option("--arch", options.arch, "Compile for this architecture, not the device's own");
  addDatabase(to);
  addSettings(to, "Pin a parameter, or override a value in every problem; repeats");
  addStrategy(to);
  to.add_option("--budget", options.budget,
                "Per problem: trials (200) or a time (5m); 60s if not given");
  addSeed(to);
  to.add_option("--jobs", options.jobs, "Compile workers")->check(between<std::size_t>(1, 256));
  addConditions(to, "The most threads that a CPU kernel may use",
                "Time with cold (the default) or warm caches");
  addTimeout(to);
  to.add_option("--retry", options.retry, "Redo the stored trials with this status; repeats")
      ->check(isStatus())
      ->delimiter(',')
      ->allow_extra_args(false)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  addShard(to);
  addLaunchers(to);
  to.add_option("--runners", options.runners,
                "How many runners the launcher starts; 1 if not given")
      ->check(between<std::size_t>(1, 1024));
}

void OptionSet::addShard(CLI::App &to) {
  to.add_option("--shard", options.shard, "Only part I, counted from 0, of N parts of the space")
      ->type_name("I/N");
}

void OptionSet::addLaunchers(CLI::App &to) {
  to.add_option_function<std::string>(
        "--launcher", [this](const std::string &text) { options.launcher = text; },
        "Start each runner with this, as 'srun -u -n1' or 'ssh -T host'")
      ->type_name("COMMAND");
  to.add_option_function<std::string>(
        "--compile-launcher", [this](const std::string &text) { options.compileLauncher = text; },
        "The same for each compile worker")
      ->type_name("COMMAND");
  to.add_option("--worker-dir", options.workerDir,
                "Where the programs are on the far side; else where they are here")
      ->type_name("DIR");
}

void OptionSet::addGpus(CLI::App &to, const char *description) {
  to.add_option_function<std::string>(
        "--devices", [this](const std::string &text) { options.devices = text; }, description)
      ->type_name("GPUS");
}

} // namespace tiletune
