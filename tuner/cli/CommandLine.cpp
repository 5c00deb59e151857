#include "tuner/cli/CommandLine.h"

#include "core/Error.h"
#include "core/Text.h"
#include "core/Version.h"
#include "core/process/Process.h"
#include "tuner/cli/OptionSet.h"

namespace tiletune {
namespace {

using Names = std::vector<std::string>;

class CommandLine : OptionSet {
public:
  CommandLine() {
    options.database = environmentVariable("TUNE_DB").value_or(options.database);
    app.set_version_flag("--version", std::string(releaseVersion()));
    app.option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
    app.require_subcommand(0, 1);
    app.footer("Exit status: 0 success, 1 the answer is no, 2 bad input, 3 broken environment, "
               "4 too noisy to tell, 130 interrupted.");
    app.add_option("--space", options.space, "The space file to tune, or a shipped one")
        ->type_name("FILE");
    addSearchOptions(app);
    addGpus(app, "A runner for each of these GPUs: 0,1 or all");
    addJson(app);
    CLI::App &check =
        addCommand("check", "Compile and verify without timing; for CUDA, without a GPU", runCheck);
    check.add_option("file,--space", options.space, "The space file")->required();
    addSearchOptions(check);
    check.add_flag("--on-gpu", options.onGpu, "Verify on the GPU, not on the emulator");
    check.add_flag("--profile", options.profile,
                   "As --on-gpu, under compute-sanitizer or ncu; uses no database");
    addInitCommand();
    addShowCommand();
    addSpaceCommand();
    addListCommands();
    addImportCommand();
    addMergeCommand();
    addExportCommand();
    addReportCommand();
    addGateCommands();
    addReplayCommand();
    CLI::App &doctor =
        addCommand("doctor", "Show what was found, and how to mend what was not", runDoctor);
    addTarget(doctor);
    addDatabase(doctor);
    addLaunchers(doctor);
  }

  int run(int argc, char **argv) {
    options.words.assign(argv, argv + argc);
    try {
      app.parse(argc, argv);
    } catch (const CLI::ExtrasError &) {
      throw InputError(describeExtra());
    } catch (const CLI::Success &request) {
      return app.exit(request);
    } catch (const CLI::ParseError &error) {
      throw InputError(std::string(error.what()) + "; see --help");
    }
    if (app.get_subcommands().empty() && options.space.empty())
      throw InputError("nothing to do; try `tune --space copy3d.json`, or see --help");
    if (!app.get_subcommands().empty() && app.count("--space") > 0)
      throw InputError("--space starts tuning, and does not go before a command; see --help");
    return command(options);
  }

private:
  using Command = int (*)(const Options &);

  CLI::App &addCommand(const char *name, const char *description, Command body) {
    CLI::App *added = app.add_subcommand(name, description);
    added->callback([this, body] { command = body; });
    addJson(*added);
    return *added;
  }

  void addSpaceCommand() {
    CLI::App &space =
        addCommand("space", "Count, list or sample the valid configurations", runSpace);
    space.add_option("file,--space", options.space, "The space file")->required();
    addTarget(space);
    addSettings(space, "Pin a parameter, or override a value in every problem; repeats");
    CLI::Option *list = space.add_flag("--list", options.list, "Print every valid configuration");
    space.add_option("--sample", options.sample, "Print this many, drawn at random")
        ->check(between<std::size_t>(1, 1'000'000))
        ->excludes(list);
    addSeed(space);
    addShard(space);
  }

  void addInitCommand() {
    CLI::App &init =
        addCommand("init", "Write a space and its schedules beside a payload", runInit);
    init.add_option("payload", options.space, "An MLIR file")->required();
    init.add_option("--entry", options.entry, "The function, where there are several");
    addForce(init);
  }

  void addShowCommand() {
    CLI::App &show =
        addCommand("show", "Show one trial, its code, or how to reproduce it", runShow);
    show.add_option("id", options.trial, "The trial's number")->required();
    addDatabase(show);
    show.add_option("--emit", options.emit, "Print its MLIR at each stage, its LLVM IR or its code")
        ->check(CLI::IsMember({"ir", "llvm", "ptx", "asm"}));
    show.add_option("--repro", options.repro,
                    "Write a folder that reproduces it with stock mlir-opt")
        ->type_name("DIR");
    addTimeout(show);
    addForce(show);
  }

  void addListCommands() {
    CLI::App &best = addCommand("best", "Show the winner of each problem", runBest);
    CLI::App &trials = addCommand("trials", "List the stored trials", runTrials);
    for (CLI::App *to : {&best, &trials}) {
      addQueryOptions(*to);
      to->add_option("--status", options.status, "Only this status")->check(isStatus());
      to->add_option("--top", options.top, "The fastest few of each problem and device")
          ->check(between<std::size_t>(1, SIZE_MAX));
      CLI::Option *csv = to->add_flag("--csv", options.csv, "Print CSV")->excludes("--json");
      to->add_option_function<std::string>(
            "--format",
            [this](const std::string &format) {
              options.json = format == "json";
              options.csv = format == "csv";
            },
            "Another way to say --json or --csv")
          ->check(CLI::IsMember({"table", "json", "csv"}))
          ->excludes(csv)
          ->excludes("--json");
    }
    addImported(best);
    best.add_flag("--nearest", options.nearest,
                  "For a problem never tuned, adapt the nearest that was")
        ->excludes("--top")
        ->excludes("--status")
        ->excludes("--imported");
  }

  void addReportCommand() {
    CLI::App &report = addCommand("report", "Write the dashboard, as one HTML file", runReport);
    report.add_option("name", options.space, "A space's name; all spaces if not given");
    addDatabase(report);
    report.add_option("-o,--output", options.output, "The file to write; else report.html")
        ->type_name("FILE");
  }

  void addGateCommands() {
    CLI::App &regress = addCommand(
        "regress", "Rebuild the winners, and time them beside their stored code", runRegress);
    regress.add_option("file,--space", options.space, "The space file")->required();
    addDatabase(regress);
    regress.add_option("--arch", options.arch, "Only winners for this architecture");
    regress.add_flag("--accept", options.accept, "Make today's code the baseline, if it is right");
    regress.add_option("--budget", options.budget,
                       "The longest time for one winner; 30s if not given");
    addSeed(regress);
    addTimeout(regress);
    addLaunchers(regress);
    addGpus(regress, "The GPU to use; 0 if not given");
    CLI::App &compare =
        addCommand("compare", "Set the winners of two databases against each other", runCompare);
    compare.add_option("databases", options.files, "The baseline, then the newer one")
        ->required()
        ->expected(2)
        ->multi_option_policy(CLI::MultiOptionPolicy::Throw);
    compare.add_option("--name", options.space, "Only this space");
    addDevice(compare);
    for (CLI::App *to : {&regress, &compare}) {
      addFilters(*to);
      to->add_option("--threshold", options.threshold,
                     "How much slower is too slow; 5% if not given");
      to->add_option("--markdown", options.markdown, "Also write a table in Markdown")
          ->type_name("FILE");
      to->add_option("--junit", options.junit, "Also write JUnit XML")->type_name("FILE");
    }
  }

  void addImportCommand() {
    CLI::App &import =
        addCommand("import", "Store the trials of Kernel Tuner caches, T4 or CSV files", runImport);
    import.add_option("file", options.files, "The files, gzipped or not")
        ->required()
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
    addDatabase(import);
    import.add_option("--name", options.space,
                      "The space's name; else the kernel's, or the file's");
    import.add_option("--device", options.device, "The device's name; else the file's word for it");
    addSettings(import, "Give the problem this value; repeats");
    addTimeUnit(import);
  }

  void addMergeCommand() {
    CLI::App &merge =
        addCommand("merge", "Add the results of other databases to this one", runMerge);
    merge.add_option("databases", options.files, "They are only read")
        ->required()
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
    addDatabase(merge);
  }

  void addExportCommand() {
    CLI::App &out = addCommand("export", "Write a space's winners or trials to files", runExport);
    addQueryOptions(out);
    out.get_option("name")->required()->description("A space's name");
    addImported(out);
    out.add_option("--format", options.format, "The file's format")
        ->required()
        ->check(CLI::IsMember({"schedule", "library", "t4", "csv", "benchmark"}));
    addTimeout(out);
    out.add_option("-o,--output", options.output,
                   "The file to write, else stdout; for a library, a folder")
        ->type_name("PATH");
  }

  void addReplayCommand() {
    CLI::App &replay = addCommand("replay", "Run a strategy on a recorded space", runReplay);
    replay.add_option("file", options.space, "CSV, a Kernel Tuner cache or T4; gzipped or not")
        ->required();
    addStrategy(replay);
    replay.add_option("--budget", options.budget, "Trials in each run; 200 if not given");
    replay.add_option("--seeds", options.seeds, "Runs, with a seed each, from --seed on")
        ->check(between<std::size_t>(1, 100'000));
    addSeed(replay);
    replay.add_option("--prior", options.files, "Trials from elsewhere, for a warm start; repeats")
        ->type_name("FILE")
        ->allow_extra_args(false)
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
    replay.add_option("--batch", options.batch, "Candidates chosen at a time; 1 if not given")
        ->check(between<std::size_t>(1, 512));
    replay
        .add_option("--noise", options.noise, "The relative spread of noise on each time, as 0.03")
        ->check(between(0.0, 1.0));
    addTimeUnit(replay);
    // Scripts that pass it to every command keep working.
    replay.add_option("--db", options.database, "Ignored: a replay touches no database")
        ->type_name("FILE");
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
  Command command = runTune;
};

} // namespace

int runCommandLine(int argc, char **argv) { return CommandLine().run(argc, argv); }

} // namespace tiletune
