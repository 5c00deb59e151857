#include "tests/gpu/check/Parts.h"

#include "core/Error.h"
#include "core/Text.h"
#include "tests/gpu/check/Checks.h"
#include "tuner/loop/Budget.h"

#include <algorithm>
#include <map>

namespace tiletune {
namespace {

using namespace std::chrono_literals;
using Steps = std::vector<Step>;
using Check = void (*)(StepContext &, const Case &);

/// It allows for four problems and their references.
Seconds limitFor(const Case &subject) {
  const auto option = std::ranges::find(subject.options, "--budget");
  if (subject.options.end() - option < 2)
    return 1h;
  const Budget budget = parseBudget(option[1]);
  const auto *time = std::get_if<Seconds>(&budget);
  return 90s + (time ? 4 * *time : std::get<std::size_t>(budget) * Seconds(2));
}

std::function<Steps(const Case &)> oneStep(Check check, const char *prefix = "") {
  return [=](const Case &subject) {
    return Steps{{prefix + subject.name, [=](StepContext &step) { check(step, subject); },
                  limitFor(subject)}};
  };
}

Steps sanitizerSteps(const Case &subject) {
  Steps steps;
  for (const std::string tool : {"memcheck", "racecheck", "synccheck"})
    steps.push_back({tool + " on " + subject.name,
                     [=](StepContext &step) { sanitize(step, subject, tool); }, limitFor(subject)});
  return steps;
}

Steps plantedSteps(const Case &subject) {
  const auto planted = [&](const std::string &tool, const std::string &fault) {
    return Step{tool + " on a planted " + fault,
                [=](StepContext &step) { sanitizePlantedFault(step, subject, tool, fault); }};
  };
  return {planted("racecheck", "race"), planted("memcheck", "overrun")};
}

struct Kind {
  const char *part;
  std::function<Steps(const Case &)> steps;
};

const Kind &kindOf(const Case &subject) {
  static const std::map<std::string, Kind> kinds = {
      {"outside",
       {"outside", oneStep(compareOutsideKernels, "the emulator and the GPU on the kernels of ")}},
      {"speed", {"speed", oneStep(checkSpeed, "tuning ")}},
      {"framework", {"speed", oneStep(checkSpeed, "scheduling ")}},
      {"verify", {"kernels", oneStep(verifyOnGpu)}},
      {"emulator", {"emulator", oneStep(compareWithEmulator)}},
      {"export", {"export", oneStep(checkExport)}},
      {"repeat", {"timing", oneStep(checkRepeatability, "two runs of ")}},
      {"warm", {"timing", oneStep(checkWarmCache, "--cache warm on ")}},
      {"regress", {"timing", oneStep(checkRegress, "tune regress on ")}},
      {"example", {"examples", oneStep(verifyOnGpu)}},
      {"sanitizer", {"sanitizer", sanitizerSteps}},
      {"counters", {"counters", oneStep(compareCounters)}},
      {"hazard", {"hazards", oneStep(checkHazard)}},
      {"planted", {"hazards", plantedSteps}}};
  if (kinds.contains(subject.kind))
    return kinds.at(subject.kind);
  Words known;
  for (const auto &[name, kind] : kinds)
    known.push_back(name);
  throw InputError("the plan has the unknown kind '" + subject.kind + "'" +
                   suggestion(subject.kind, known));
}

Step gpuTests(const char *name, const char *filter) {
  return {name, [=](StepContext &step) { runGpuTests(step, filter); }, 120s};
}

} // namespace

std::vector<Part> makeParts(const std::vector<Case> &cases) {
  std::vector<Part> parts = {
      {"basics",
       false,
       {gpuTests("copies of each width, and a block over the limit", "-*Faulty*")}},
      {"outside", true},
      {"speed"},
      {"kernels", true},
      {"emulator", true},
      {"export"},
      {"timing"},
      {"examples", true},
      {"sanitizer", true},
      {"counters"},
      {"hazards"},
      {"faults", false, {gpuTests("kernels that fault, hang and miss an element", "*Faulty*")}}};
  const auto stepsOf = [&](const char *name) -> Steps & {
    return std::ranges::find(parts, name, &Part::name)->steps;
  };
  for (const Case &subject : cases) {
    const Kind &kind = kindOf(subject);
    std::ranges::move(kind.steps(subject), std::back_inserter(stepsOf(kind.part)));
  }
  if (Steps &speed = stepsOf("speed"); !speed.empty()) {
    speed.push_back({"nvidia-smi -q after tuning", recordNvidiaSmi, 20s});
    speed.push_back({"the winners against PyTorch", compareWithTorch, 240s});
  }
  return parts;
}

} // namespace tiletune
