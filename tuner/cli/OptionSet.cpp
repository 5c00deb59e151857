#include "tuner/cli/OptionSet.h"

#include "core/TargetTable.h"
#include "tuner/cli/OptionValues.h"
#include "tuner/space/Problem.h"
#include "tuner/workers/WorkerCommand.h"

namespace tiletune::inline tuner_cli {
namespace {

using Words = std::vector<std::string>;

CLI::Option *addRepeated(CLI::App &to, const char *name,
                         const std::function<void(const Words &)> &use, const char *description) {
  return to.add_option_function<Words>(name, use, description)
      ->allow_extra_args(false)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

} // namespace

CLI::Validator isStatus() { return CLI::IsMember(Words(statusNames.begin(), statusNames.end())); }

CLI::Option *addText(CLI::App &to, const char *name,
                     const std::function<void(const std::string &)> &use, const char *description) {
  return to.add_option_function<std::string>(name, use, description);
}

void addForce(CLI::App &to, bool &force) {
  to.add_flag("--force", force, "Overwrite files that exist");
}

void addDevice(CLI::App &to, QueryOptions &query) {
  to.add_option("--device", query.device, "Only this device; a part of its name will do");
}

void addImported(CLI::App &to, QueryOptions &query) {
  to.add_flag("--imported", query.imported, "Include imported trials");
}

void addTimeUnit(CLI::App &to, std::string &unit) {
  to.add_option("--time-unit", unit, "ns, us, ms or s, for a file that names none")
      ->type_name("UNIT");
}

void OptionSet::addJson(CLI::App &to) {
  to.add_flag("--json", shared.json, "Print one JSON value");
}

void OptionSet::addTarget(CLI::App &to) {
  std::vector<std::pair<std::string, std::optional<Target>>> choices = {{"auto", std::nullopt}};
  for (const TargetInfo &info : allTargets())
    choices.emplace_back(info.name, info.target);
  addChoice(to, "--target", shared.tuner.target, choices,
            "auto is CUDA where a GPU answers, else the CPU");
}

void OptionSet::addDatabase(CLI::App &to) {
  addText(
      to, "--db", [this](const std::string &text) { shared.tuner.database = text; },
      "The database; else $TUNE_DB, else tune.db")
      ->type_name("FILE");
}

void OptionSet::addSettings(CLI::App &to, const char *description) {
  const auto use = [this](const Words &words) { shared.tuning.set = parseSettings(words); };
  addRepeated(to, "--set", use, description)->type_name("NAME=VALUE");
}

void OptionSet::addSeed(CLI::App &to) {
  to.add_option("--seed", shared.tuning.seed, "For every random choice; 0 if not given")
      ->check(between<std::uint64_t>(0, UINT64_MAX));
}

void OptionSet::addBudget(CLI::App &to, const char *description) {
  const auto use = [this](const std::string &text) { shared.budget = parseBudget(text); };
  addText(to, "--budget", use, description);
}

void OptionSet::addConditions(CLI::App &to, const char *threads, const char *cache) {
  to.add_option("--threads", shared.tuner.threads, threads)->check(between(1, 65536));
  addChoice(to, "--cache", shared.cache, {{"cold", CacheMode::Cold}, {"warm", CacheMode::Warm}},
            cache);
}

void OptionSet::addTimeout(CLI::App &to) {
  to.add_option_function<double>(
        "--timeout", [this](double seconds) { shared.tuner.timeout = Seconds(seconds); },
        "Seconds for one candidate's compile or run; 30 if not given")
      ->check(between(0.001, 1e6));
}

void OptionSet::addStrategy(CLI::App &to) {
  const auto use = [this](const std::string &name) {
    shared.tuning.strategy = parseStrategy(name);
  };
  addText(to, "--strategy", use, "How to search")
      ->check(CLI::IsMember(Words(strategyNames.begin(), strategyNames.end())));
  to.add_flag_callback(
      "--no-warm-start", [this] { shared.tuning.warmStart = false; },
      "Do not learn from the trials of other problems and devices");
}

void OptionSet::addFilters(CLI::App &to) {
  addTarget(to);
  addSettings(to, "Only where the problem or the configuration has this value; repeats");
  addConditions(to, "Only with this many threads", "Only with this cache mode");
}

void OptionSet::addQueryOptions(CLI::App &to, QueryOptions &query) {
  to.add_option("name", query.space, "A space's name; all spaces if not given");
  to.add_option("--space", query.spaceFile, "The space's file, if it has moved since it was tuned")
      ->type_name("FILE");
  addDatabase(to);
  addDevice(to, query);
  addFilters(to);
}

void OptionSet::addListOptions(CLI::App &to, ListOptions &list) {
  addQueryOptions(to, list);
  to.add_option("--status", list.status, "Only this status")->check(isStatus());
  to.add_option("--top", list.top, "The fastest few of each problem and device")
      ->check(between<std::size_t>(1, SIZE_MAX));
  CLI::Option *csv = to.add_flag("--csv", list.csv, "Print CSV")->excludes("--json");
  const auto useFormat = [this, &list](const std::string &format) {
    shared.json = format == "json";
    list.csv = format == "csv";
  };
  addText(to, "--format", useFormat, "Another way to say --json or --csv")
      ->check(CLI::IsMember({"table", "json", "csv"}))
      ->excludes(csv)
      ->excludes("--json");
}

void OptionSet::addGateOptions(CLI::App &to, GateOptions &gate) {
  addFilters(to);
  const auto use = [&gate](const std::string &text) { gate.threshold = parseThreshold(text); };
  addText(to, "--threshold", use, "How much slower is too slow; 5% if not given");
  to.add_option("--markdown", gate.markdownFile, "Also write a table in Markdown")
      ->type_name("FILE");
  to.add_option("--junit", gate.junitFile, "Also write JUnit XML")->type_name("FILE");
}

void OptionSet::addSearchOptions(CLI::App &to) {
  addTarget(to);
  to.add_option("--arch", shared.tuner.arch, "Compile for this architecture, not the device's own");
  addDatabase(to);
  addSettings(to, "Pin a parameter, or override a value in every problem; repeats");
  addStrategy(to);
  addBudget(to, "Per problem: trials (200), a time (5m) or auto; 60s if not given");
  addSeed(to);
  to.add_option("--jobs", shared.tuner.jobs, "Compile workers")
      ->check(between<std::size_t>(1, 256));
  addConditions(to, "The most threads that a CPU kernel may use",
                "Time with cold (the default) or warm caches");
  addTimeout(to);
  const auto retry = [this](const Words &names) {
    for (const std::string &name : names)
      shared.tuning.retry.insert(
          static_cast<Status>(std::ranges::find(statusNames, name) - statusNames.begin()));
  };
  addRepeated(to, "--retry", retry, "Redo the stored trials with this status; repeats")
      ->check(isStatus())
      ->delimiter(',');
  addShard(to);
  addLaunchers(to);
  to.add_option("--runners", shared.tuner.runners,
                "How many runners the launcher starts; 1 if not given")
      ->check(between<std::size_t>(1, 1024));
}

void OptionSet::addShard(CLI::App &to) {
  const auto use = [this](const std::string &text) { shared.tuning.shard = parseShard(text); };
  addText(to, "--shard", use, "Only part I, counted from 0, of N parts of the space")
      ->type_name("I/N");
}

void OptionSet::addLaunchers(CLI::App &to) {
  const auto addLauncher = [&](const char *name, Words &words, const char *description) {
    const auto use = [name, &words](const std::string &text) { words = splitWords(text, name); };
    addText(to, name, use, description)->type_name("COMMAND");
  };
  addLauncher("--launcher", shared.tuner.launcher,
              "Start each runner with this, as 'srun -u -n1' or 'ssh -T host'");
  addLauncher("--compile-launcher", shared.tuner.compileLauncher,
              "The same for each compile worker");
  const auto use = [this](const std::string &text) { shared.tuner.workerFolder = text; };
  addText(to, "--worker-dir", use,
          "Where the programs are on the far side; else where they are here")
      ->type_name("DIR");
}

void OptionSet::addGpus(CLI::App &to, const char *description) {
  const auto use = [this](const std::string &text) { shared.tuner.gpus = parseDevices(text); };
  addText(to, "--devices", use, description)->type_name("GPUS");
}

} // namespace tiletune::inline tuner_cli
