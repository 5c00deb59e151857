#include "core/Text.h"
#include "tests/gpu/check/Checks.h"
#include "tests/gpu/check/Trials.h"

#include <fmt/format.h>

#include <algorithm>
#include <regex>

namespace tiletune {
namespace {

/// They are checked in separate databases, since a GPU is not given what the emulator has ruled
/// out.
struct BothVerdicts {
  TuneResult emulator;
  TuneResult gpu;

  BothVerdicts(StepContext &step, const Case &subject)
      : emulator(runTune(step, subject, {"check"}, "emulator")),
        gpu(runTune(step, subject, {"check", "--on-gpu"}, "gpu")) {}
};

/// Whether the emulator found undefined behaviour, under which a GPU may still give right results.
bool needNotShow(const TrialFacts &trial) {
  return std::regex_search(trial.reason, std::regex("race: |divergent barrier|out-of-bounds"));
}

bool failedWhileRunning(const TrialFacts &trial) {
  return trial.isFault() && trial.status != Status::CompileError;
}

} // namespace

void verifyOnGpu(StepContext &step, const Case &subject) {
  step.report(judge(runTune(step, subject, {"check", "--on-gpu"})));
}

void compareWithEmulator(StepContext &step, const Case &subject) {
  const auto [emulator, gpu] = BothVerdicts(step, subject);
  for (const TrialFacts &emulated : emulator.trials) {
    const auto real = std::ranges::find(gpu.trials, emulated.name, &TrialFacts::name);
    if (real == gpu.trials.end())
      throw Line{Verdict::Failed, fmt::format("the GPU has no verdict for {}; {}", emulated.name,
                                              gpu.command.describe())};
    if (real->status != emulated.status && !(real->passed() && emulated.passed()))
      throw Line{Verdict::Failed, fmt::format("the GPU says {}; the emulator says {}; for {}",
                                              real->describe(), emulated.describe(), real->name)};
  }
  requirePass(emulator);
  Line line = judge(gpu);
  line.detail = "the same verdicts: " + line.detail;
  step.report(line);
}

void checkHazard(StepContext &step, const Case &subject) {
  const auto [emulator, gpu] = BothVerdicts(step, subject);
  for (const TuneResult *result : {&emulator, &gpu})
    if (result->trials.size() != 1)
      throw Line{Verdict::Failed, "expected one trial; " + result->command.describe()};
  const TrialFacts &emulated = emulator.trials[0];
  const TrialFacts &real = gpu.trials[0];
  Verdict verdict = Verdict::Failed;
  if (emulated.passed() ? real.passed() : failedWhileRunning(emulated) && failedWhileRunning(real))
    verdict = Verdict::Passed;
  else if (real.passed() && needNotShow(emulated))
    verdict = Verdict::Measured;
  step.report({verdict, fmt::format("the GPU says {}; the emulator says {}",
                                    abbreviate(real.describe(), 120),
                                    abbreviate(emulated.describe(), 120))});
}

void checkExport(StepContext &step, const Case &subject) {
  const std::string compiler = findTool({"cc", "gcc", "clang"});
  const std::string caller = step.folder / "column-sums";
  step.require({program("tune"), "export", "reduce", "--format", "library", "-o", step.folder,
                "--db", requirePass(runTune(step, subject, {})).database});
  step.require({compiler, "-O2", "-I", step.folder, filesFolder() / "column-sums.c",
                step.folder / "reduce.c", "-pthread", "-ldl", "-o", caller});
  if (const CommandResult calls = step.run({caller}); !calls.status.succeeded())
    throw Line{Verdict::Failed, calls.status.describe() + ": " + calls.output};
  if (const std::string status = step.require({"CUDA_VISIBLE_DEVICES=-1", caller, "status"}).output;
      trim(status) != "-3")
    throw Line{Verdict::Failed, "without a GPU the status is not wrong_machine but " + status};
  step.report({Verdict::Passed, "right from other threads, with and without a context or a stream; "
                                "wrong_machine without a GPU"});
}

void runGpuTests(StepContext &step, const std::string &filter) {
  const CommandResult tests =
      step.run({"TILETUNE_REQUIRE_GPU=1", program("gpu-tests"), "--gtest_filter=" + filter});
  std::smatch match;
  if (std::regex_search(tests.output, match, std::regex(R"(FAILED  \] (Gpu\.\w+))")))
    throw Line{Verdict::Failed, match[1]};
  if (!tests.status.succeeded() ||
      !std::regex_search(tests.output, match, std::regex(R"(PASSED  \] ([1-9]\d* tests?))")))
    throw Line{Verdict::Failed, tests.describe()};
  step.report({Verdict::Passed, match[1]});
}

} // namespace tiletune
