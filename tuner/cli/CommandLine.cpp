#include "tuner/cli/CommandLine.h"

#include "core/Error.h"
#include "core/Text.h"
#include "core/Version.h"
#include "core/process/Process.h"
#include "tuner/cli/OptionSet.h"

namespace tiletune::inline tuner_cli {
namespace {

using Names = std::vector<std::string>;

class CommandLine : OptionSet {
public:
  CommandLine() {
    shared.tuner.database = environmentVariable("TUNE_DB").value_or(shared.database());
    app.set_version_flag("--version", std::string(releaseVersion()));
    app.option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
    app.require_subcommand(0, 1);
    app.footer("Exit status: 0 success, 1 a negative result, 2 bad input, 3 broken environment, "
               "4 too noisy to tell, 130 interrupted.");
    app.add_option("--space", tune.spaceFile, "The space file to tune, or a shipped one")
        ->type_name("FILE");
    addSearchOptions(app);
    addGpus(app, "A runner for each of these GPUs: 0,1 or all");
    addJson(app);
    addCheckCommand();
    addInitCommand();
    addShowCommand();
    addSpaceCommand();
    addListCommands();
    addImportCommand();
    addMergeCommand();
    addExportCommand();
    addReportCommand();
    addRegressCommand();
    addCompareCommand();
    addReplayCommand();
    addDoctorCommand();
  }

  int run(int argc, char **argv) {
    shared.tuner.command.assign(argv, argv + argc);
    try {
      app.parse(argc, argv);
    } catch (const CLI::ExtrasError &) {
      throw InputError(describeExtra());
    } catch (const CLI::Success &request) {
      return app.exit(request);
    } catch (const CLI::ParseError &error) {
      throw InputError(std::string(error.what()) + "; see --help");
    }
    if (app.get_subcommands().empty() && tune.spaceFile.empty())
      throw InputError("nothing to do; try `tune --space copy3d.json`, or see --help");
    if (!app.get_subcommands().empty() && app.count("--space") > 0)
      throw InputError("--space starts tuning, and does not go before a command; see --help");
    shared.tuner.cache = shared.cache.value_or(shared.tuner.cache);
    return chosen();
  }

private:
  /// Returns what declares the command's options, and where their values go.
  template <typename Command>
  std::pair<CLI::App &, Command &> addCommand(const char *name, const char *description) {
    CLI::App *added = app.add_subcommand(name, description);
    const auto command = std::make_shared<Command>();
    added->callback([this, command] { chosen = [this, command] { return command->run(shared); }; });
    addJson(*added);
    return {*added, *command};
  }

  void addCheckCommand() {
    const auto [to, check] = addCommand<TuneCommand>(
        "check", "Compile and verify without timing; for CUDA, without a GPU");
    check.check = CheckMode::Emulator;
    to.add_option("file,--space", check.spaceFile, "The space file")->required();
    addSearchOptions(to);
    to.add_flag("--full", shared.tuning.allBlocks,
                "Emulate every block, not a sample; the budget is then 10m if not given");
    // The callbacks run in this order, so --profile wins.
    to.add_flag_callback(
        "--on-gpu", [mode = &check.check] { *mode = CheckMode::Gpu; },
        "Verify on the GPU, not on the emulator");
    to.add_flag_callback(
        "--profile", [mode = &check.check] { *mode = CheckMode::Profile; },
        "As --on-gpu, under compute-sanitizer or ncu; uses no database");
  }

  void addSpaceCommand() {
    const auto [to, space] =
        addCommand<SpaceCommand>("space", "Count, list or sample the valid configurations");
    to.add_option("file,--space", space.spaceFile, "The space file")->required();
    addTarget(to);
    to.add_option("--arch", shared.tuner.arch, "Use the device limits of this architecture");
    addSettings(to, "Pin a parameter, or override a value in every problem; repeats");
    CLI::Option *list = to.add_flag("--list", space.list, "Print every valid configuration");
    to.add_option("--sample", space.sample, "Print this many, drawn at random")
        ->check(between<std::size_t>(1, 1'000'000))
        ->excludes(list);
    addSeed(to);
    addShard(to);
  }

  void addInitCommand() {
    const auto [to, init] =
        addCommand<InitCommand>("init", "Write a space and its schedules beside a payload");
    to.add_option("payload", init.payloadFile, "An MLIR file")->required();
    to.add_option("--entry", init.entry, "The function, where there are several");
    addForce(to, init.force);
  }

  void addShowCommand() {
    using enum ShowCommand::Emit;
    const auto [to, show] =
        addCommand<ShowCommand>("show", "Show one trial, its code, or how to reproduce it");
    to.add_option("id", show.trial, "The trial's number")->required();
    addDatabase(to);
    addChoice(to, "--emit", show.emit,
              {{"ir", Ir}, {"llvm", Llvm}, {"ptx", Ptx}, {"asm", Assembly}},
              "Print its MLIR at each stage, its LLVM IR or its code");
    to.add_option("--repro", show.reproFolder,
                  "Write a folder that reproduces it with stock mlir-opt")
        ->type_name("DIR");
    addTimeout(to);
    addForce(to, show.force);
  }

  void addListCommands() {
    const auto [toBest, best] = addCommand<BestCommand>("best", "Show the winner of each problem");
    addListOptions(toBest, best);
    addImported(toBest, best);
    toBest
        .add_flag("--nearest", best.nearest,
                  "For a problem never tuned, adapt the nearest that was")
        ->excludes("--top")
        ->excludes("--status")
        ->excludes("--imported");
    const auto [toTrials, trials] = addCommand<TrialsCommand>("trials", "List the stored trials");
    addListOptions(toTrials, trials);
  }

  void addReportCommand() {
    const auto [to, report] =
        addCommand<ReportCommand>("report", "Write the dashboard, as one HTML file");
    to.add_option("name", report.space, "A space's name; all spaces if not given");
    addDatabase(to);
    to.add_option("-o,--output", report.output, "The file to write; else report.html")
        ->type_name("FILE");
    to.add_flag("--watch", report.watch,
                "Write it again as trials arrive, until Ctrl-C; an open page follows");
  }

  void addRegressCommand() {
    const auto [to, regress] = addCommand<RegressCommand>(
        "regress", "Rebuild the winners, and time them beside their stored code");
    to.add_option("file,--space", regress.spaceFile, "The space file")->required();
    addDatabase(to);
    to.add_option("--arch", shared.tuner.arch, "Only winners for this architecture");
    to.add_flag("--accept", regress.accept, "Make the current code the baseline, if it is right");
    addBudget(to, "The longest time for one winner; 30s if not given");
    addSeed(to);
    addTimeout(to);
    addLaunchers(to);
    addGpus(to, "The GPU to use; 0 if not given");
    addGateOptions(to, regress);
  }

  void addCompareCommand() {
    const auto [to, compare] =
        addCommand<CompareCommand>("compare", "Compare the winners of two databases");
    to.add_option("databases", compare.databases, "The baseline, then the newer one")
        ->required()
        ->expected(2)
        ->multi_option_policy(CLI::MultiOptionPolicy::Throw);
    to.add_option("--name", compare.query.space, "Only this space");
    addDevice(to, compare.query);
    addGateOptions(to, compare);
  }

  void addImportCommand() {
    const auto [to, importing] = addCommand<ImportCommand>(
        "import", "Store the trials of Kernel Tuner caches, T4 or CSV files");
    to.add_option("file", importing.files, "The files, gzipped or not")
        ->required()
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
    addDatabase(to);
    to.add_option("--name", importing.space, "The space's name; else the kernel's, or the file's");
    to.add_option("--device", importing.device, "The device's name; else the name in the file");
    addSettings(to, "Give the problem this value; repeats");
    addTimeUnit(to, importing.timeUnit);
  }

  void addMergeCommand() {
    const auto [to, merge] =
        addCommand<MergeCommand>("merge", "Add the results of other databases to this one");
    to.add_option("databases", merge.databases, "They are only read")
        ->required()
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
    addDatabase(to);
  }

  void addExportCommand() {
    using enum ExportFormat;
    const auto [to, exporting] =
        addCommand<ExportCommand>("export", "Write a space's winners or trials to files");
    addQueryOptions(to, exporting);
    to.get_option("name")->required()->description("A space's name");
    addImported(to, exporting);
    to.add_flag("--nearest", exporting.nearest,
                "For a problem never tuned, first verify the nearest configuration on it")
        ->excludes("--imported");
    addChoice(to, "--format", exporting.format,
              {{"schedule", Schedule},
               {"library", Library},
               {"t4", T4},
               {"csv", Csv},
               {"benchmark", Benchmark}},
              "The file's format")
        ->required();
    addTimeout(to);
    to.add_option("-o,--output", exporting.output,
                  "The file to write, else stdout; for a library, a folder")
        ->type_name("PATH");
  }

  void addReplayCommand() {
    const auto [to, replay] =
        addCommand<ReplayCommand>("replay", "Run a strategy on a recorded space");
    to.add_option("file", replay.file, "CSV, a Kernel Tuner cache or T4; gzipped or not")
        ->required();
    addStrategy(to);
    addBudget(to, "Trials in each run, or auto; 200 if not given");
    to.add_option("--seeds", replay.seeds, "Runs, with a seed each, from --seed on")
        ->check(between<std::size_t>(1, 100'000));
    addSeed(to);
    to.add_option("--prior", replay.priors, "Trials from elsewhere, for a warm start; repeats")
        ->type_name("FILE")
        ->allow_extra_args(false)
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
    to.add_option("--batch", replay.batch, "Candidates chosen at a time; 1 if not given")
        ->check(between<std::size_t>(1, 512));
    to.add_option("--noise", replay.noise, "The relative spread of noise on each time, as 0.03")
        ->check(between(0.0, 1.0));
    addTimeUnit(to, replay.timeUnit);
    // Scripts that pass it to every command keep working.
    addDatabase(to);
    to.get_option("--db")->description("Ignored: a replay touches no database");
  }

  void addDoctorCommand() {
    CLI::App &to =
        addCommand<DoctorCommand>("doctor", "Show what was found, and how to fix what was not")
            .first;
    addTarget(to);
    addDatabase(to);
    addLaunchers(to);
  }

  std::string describeExtra() const {
    const CLI::App &active = app.get_subcommands().empty() ? app : *app.get_subcommands()[0];
    const std::string word = app.remaining(/*recurse=*/true).at(0);
    const bool isOption = word.starts_with('-');
    Names known;
    for (const CLI::Option *option : active.get_options())
      if (isOption && option->nonpositional())
        known.push_back(option->get_name());
    for (const CLI::App *sub : active.get_subcommands({}))
      if (!isOption)
        known.push_back(sub->get_name());
    if (word.ends_with(".json") && &active == &app)
      return fmt::format("unknown command '{0}'; did you mean `tune --space {0}`?", word);
    return fmt::format("unexpected {} '{}'{}", isOption ? "option" : "word", word,
                       suggestion(word.substr(0, word.find('=')), known));
  }

  CLI::App app{"Finds the fastest parameters for an MLIR transform schedule.", "tune"};
  TuneCommand tune;
  std::function<int()> chosen = [this] { return tune.run(shared); };
};

} // namespace

int runCommandLine(int argc, char **argv) { return CommandLine().run(argc, argv); }

} // namespace tiletune::inline tuner_cli
