// gpu-check: all that can only be checked on a real GPU. docs/cuda.md describes it.

#include "core/Error.h"
#include "core/Interrupt.h"
#include "core/Text.h"
#include "tests/gpu/check/Archive.h"
#include "tests/gpu/check/Checks.h"
#include "tests/gpu/check/Parts.h"
#include "tests/gpu/check/Summary.h"

#include <CLI/CLI.hpp>
#include <fmt/chrono.h>
#include <fmt/format.h>

#include <atomic>
#include <csignal>
#include <future>
#include <thread>

namespace tiletune {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr int targetMissed = 4;
constexpr int unfinished = 5;

struct Settings {
  std::string folder;
  std::string plan = "full";
  Words parts;
  double seconds = 510;
  unsigned atOnce = std::clamp(std::thread::hardware_concurrency() / 4, 1U, 4U);
  std::uintmax_t archiveLimit = 16'000'000;
};

class GpuCheck {
public:
  GpuCheck(const Settings &settings, std::vector<Part> chosen)
      : settings(settings), parts(std::move(chosen)) {
    const auto doctor = [this](StepContext &step) { describeMachine(step); };
    parts.insert(
        parts.begin(),
        {"machine", false, {{"nvidia-smi -q", recordNvidiaSmi, 20s}, {"tune doctor", doctor}}});
    for (const Part &part : parts)
      for (const Step &step : part.steps)
        numbers[&step] = summary.expect(part.name, step.name);
  }

  int run(const Words &leftOut) {
    if (!leftOut.empty())
      summary.remark(fmt::format("Parts that were not chosen: {}", fmt::join(leftOut, ", ")));
    for (const Part &part : parts) {
      if (hasToStop() || (!hasGpu && &part != &parts.front()))
        break;
      runPart(part);
    }
    updateArchive();
    summary.remark(fmt::format("The check took {:.0f} s.", (steadyNow() - start).count()));
    summary.printEnd();
    if (interruptRequested() && !summary.has(Verdict::Failed))
      return WasInterrupted;
    if (summary.has(Verdict::Failed))
      return hasGpu ? AnswerIsNo : BrokenEnvironment;
    if (summary.has(Verdict::Unfinished))
      return unfinished;
    return summary.has(Verdict::Missed) ? targetMissed : int{Success};
  }

private:
  bool hasToStop() const { return interruptRequested() || steadyNow() >= deadline; }

  void describeMachine(StepContext &step) {
    const CommandResult doctor =
        step.run({program("tune"), "doctor", "--target", "cuda", "--db", step.sharedDatabase()});
    summary.remark(std::string(trim(doctor.output)));
    hasGpu = doctor.status.succeeded();
    step.report({hasGpu ? Verdict::Passed : Verdict::Failed,
                 hasGpu ? "a GPU and ptxas answer" : "no usable GPU or ptxas; see above"});
  }

  void runPart(const Part &part) {
    std::atomic<std::size_t> next = 0;
    const auto work = [&] {
      for (std::size_t i = next++; i < part.steps.size() && !hasToStop(); i = next++) {
        runStep(part, part.steps[i]);
        if (!part.sideBySide)
          updateArchiveNowAndThen();
      }
    };
    std::vector<std::future<void>> workers(part.sideBySide ? settings.atOnce : 1);
    for (std::future<void> &worker : workers)
      worker = std::async(std::launch::async, work);
    for (std::future<void> &worker : workers)
      worker.get();
    updateArchiveNowAndThen();
  }

  void runStep(const Part &part, const Step &step) {
    const std::size_t number = numbers.at(&step);
    const fs::path folder = archive.folder() / fmt::format("{:03}-{}", number, part.name);
    // Runs of `tune` take turns on a GPU only if they share their locks.
    StepContext context(folder, {steadyNow() + step.limit, deadline},
                        part.sideBySide ? Words{"TUNE_LOCK_DIR=" + folder.string()} : Words(),
                        [&](const Line &line) { summary.add(number, line); });
    try {
      step.run(context);
    } catch (const Line &line) {
      summary.add(number, line);
    } catch (const Interrupted &) {
      summary.add(number, {Verdict::Unfinished, "cut off by a signal"});
    } catch (const std::exception &error) {
      summary.add(number, {Verdict::Failed, error.what()});
    }
    summary.end(number);
  }

  /// SIGKILL leaves no time for packing, so there is an archive from the first step on.
  void updateArchiveNowAndThen() {
    if (!hasToStop() && (!lastPacked || steadyNow() > *lastPacked + 40s))
      updateArchive();
  }

  void updateArchive() {
    if (const std::string remark = archive.update();
        !remark.empty() && remarks.insert(remark).second)
      summary.remark(remark);
    lastPacked = steadyNow();
  }

  const Settings &settings;
  const Seconds start = steadyNow();
  const Seconds deadline = start + Seconds(settings.seconds);
  std::vector<Part> parts;
  std::map<const Step *, std::size_t> numbers;
  CheckSummary summary{fs::path(settings.folder) / "summary.txt"};
  Archive archive{fs::path(settings.folder) / "results.tar.gz", settings.archiveLimit};
  std::optional<Seconds> lastPacked;
  std::set<std::string> remarks;
  bool hasGpu = false;
};

int run(Settings settings) {
  const Words options = splitAtBlanks(environmentVariable("GPU_CHECK_OPTIONS").value_or(""));
  std::vector<Case> cases = readPlan(settings.plan, options);
  if (const std::optional<std::string> runs = environmentVariable("GPU_CHECK_RUNS")) {
    std::erase_if(cases, [](const Case &subject) {
      return subject.kind == "speed" || subject.kind == "framework";
    });
    std::ranges::move(readRuns(*runs, options), std::back_inserter(cases));
    if (settings.parts.empty())
      settings.parts = {"basics", "speed", "faults"};
  }
  Words known;
  Words leftOut;
  std::vector<Part> chosen;
  for (Part &part : makeParts(cases)) {
    known.push_back(part.name);
    if (part.steps.empty() ||
        (!settings.parts.empty() && std::ranges::count(settings.parts, part.name) == 0))
      leftOut.push_back(part.name);
    else
      chosen.push_back(std::move(part));
  }
  for (const std::string &name : settings.parts)
    if (std::ranges::count(known, name) == 0)
      throw InputError("--parts: there is no part '" + name + "'" + suggestion(name, known));
  if (chosen.empty())
    throw InputError("--parts: the plan has no case for these parts");

  std::error_code error;
  if (fs::create_directories(settings.folder, error); error)
    throw InputError("cannot make the folder " + settings.folder + ": " + error.message());
  catchInterrupts();
  // Unlike SIG_IGN, a handler is not passed on to the commands.
  std::signal(SIGPIPE, [](int) {});
  return GpuCheck(settings, std::move(chosen)).run(leftOut);
}

int parseAndRun(int argc, char **argv) {
  Settings settings;
  settings.folder = fmt::format("gpu-check-{:%Y%m%d-%H%M%S}", fmt::localtime(std::time(nullptr)));
  CLI::App app("Checks tiletune on a real GPU, and leaves summary.txt and results.tar.gz.");
  app.add_option("folder", settings.folder, "Where the two files go");
  app.add_option("--parts", settings.parts, "Only these parts, as in speed,kernels")
      ->delimiter(',')
      ->allow_extra_args(false);
  app.add_option("--plan", settings.plan, "The cases: full, small or a file")
      ->capture_default_str();
  app.add_option("--seconds", settings.seconds, "The deadline for the whole check")
      ->check(CLI::PositiveNumber)
      ->capture_default_str();
  app.add_option("--at-once", settings.atOnce, "How many untimed steps run side by side")
      ->check(CLI::Range(1, 64))
      ->capture_default_str();
  app.add_option("--archive-bytes", settings.archiveLimit, "The most that the archive should have")
      ->capture_default_str();
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError &error) {
    return app.exit(error) == 0 ? Success : BadInput;
  }
  return run(std::move(settings));
}

} // namespace
} // namespace tiletune

int main(int argc, char **argv) {
  return tiletune::reportingErrors("gpu-check", [&] { return tiletune::parseAndRun(argc, argv); });
}
