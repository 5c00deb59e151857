#include "core/Json.h"
#include "core/Text.h"
#include "tests/gpu/check/Checks.h"
#include "tests/gpu/check/Trials.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <cmath>
#include <map>
#include <numeric>
#include <regex>

namespace tiletune {
namespace {

namespace fs = std::filesystem;

Verdict metIf(bool met) { return met ? Verdict::Passed : Verdict::Missed; }

/// The whole command's time counts, with its start, the reference and the finals.
Line trialRate(const TuneResult &result) {
  constexpr double target = 2000;
  const double rate = 60 * static_cast<double>(result.trials.size()) / result.elapsed.count();
  return {metIf(rate >= target),
          fmt::format("{:.0f}, target {} or more ({} trials in {:.1f} s)", rate, target,
                      result.trials.size(), result.elapsed.count()),
          "copy3d trials a minute"};
}

void reportPeers(StepContext &step, const fs::path &database) {
  const fs::path ratios = step.folder / "ratios.json";
  const CommandResult peers = step.run(
      {"TUNE_DB=" + database.string(), program("gpu-peers"), "--ratios_out=" + ratios.string(),
       "--benchmark_out=" + (step.folder / "peers.json").string()});
  const Json findings = Json::parse(readFile(ratios), nullptr, false);
  if (!findings.is_array()) {
    if (peers.errors.find("winner of a shipped space") == std::string::npos)
      throw Line{Verdict::Failed, peers.describe(), "gpu-peers"};
    return;
  }
  const std::map<std::string, Verdict> verdicts = {{"met", Verdict::Passed},
                                                   {"measured", Verdict::Measured},
                                                   {"MISSED", Verdict::Missed},
                                                   {"NOT MEASURED", Verdict::NoTool},
                                                   {"FAILED", Verdict::Failed}};
  for (const Json &finding : findings)
    step.report({verdicts.at(finding.at("verdict")), finding.at("detail"), finding.at("label")});
}

/// The time of the case's first candidate, which is its default.
Micros timeDefault(StepContext &step, const Case &subject, const char *cache, const char *name) {
  return requirePass(runTune(step, subject, {"--cache", cache}, name)).trials.front().time;
}

void expectGateVerdict(StepContext &step, const fs::path &space, const fs::path &database,
                       const std::string &expected) {
  const CommandResult gate = step.run({program("tune"), "regress", "--space", space, "--target",
                                       "cuda", "--db", database, "--budget", "10s", "--json"});
  const Json output = Json::parse(gate.output, nullptr, false);
  if (!output.contains("verdict") || output["verdict"] != expected)
    throw Line{Verdict::Failed, fmt::format("expected the verdict {}, not {}", expected,
                                            output.contains("verdict") ? output["verdict"].dump()
                                                                       : gate.describe())};
}

} // namespace

void checkSpeed(StepContext &step, const Case &subject) {
  const TuneResult result = runTune(step, subject, {});
  step.report(judge(result));
  if (result.trials.empty())
    return;
  if (subject.file.stem() == "copy3d")
    step.report(trialRate(result));
  step.require({program("tune"), "merge", result.database, "--db", step.sharedDatabase()});
  if (subject.kind != "framework")
    reportPeers(step, result.database);
  fs::remove(result.database);
}

void compareWithTorch(StepContext &step) {
  constexpr int noTorch = 77;
  const std::string python = findTool({"python3"});
  const std::string winners =
      step.run({program("tune"), "best", "--json", "--db", step.sharedDatabase()}).output;
  writeFile(step.folder / "winners.json", winners);
  const CommandResult torch =
      step.run({python, filesFolder() / "torch_peers.py", step.folder / "winners.json"});
  if (torch.status.code == noTorch)
    throw Line{Verdict::NoTool, "python3 has no PyTorch with a GPU"};
  if (!torch.status.succeeded())
    throw Line{Verdict::Failed, torch.describe()};
  const Json times = Json::parse(torch.output);
  if (times.empty())
    throw Line{Verdict::NoTool, "no winner has a peer in PyTorch"};
  std::vector<double> logRatios;
  for (const Json &winner : Json::parse(winners)) {
    const std::string id = winner.at("id").dump();
    if (!times.contains(id))
      continue;
    const auto space = winner.at("space").get<std::string>();
    const bool isCompiled = space.starts_with("torch_");
    const Micros theirs(times.at(id).get<double>());
    const Micros ours(winner.at("time_us").get<double>());
    if (isCompiled)
      logRatios.push_back(std::log(theirs / ours));
    step.report(
        {Verdict::Measured,
         fmt::format("{:.3f} ({} over {})", theirs / ours, formatTime(theirs), formatTime(ours)),
         fmt::format("{} {} against {}", space,
                     describe(parseBindings(dumpJson(winner.at("problem")))),
                     isCompiled ? "torch.compile" : "PyTorch")});
  }
  if (logRatios.empty())
    return;
  const double mean = std::exp(std::reduce(logRatios.begin(), logRatios.end()) /
                               static_cast<double>(logRatios.size()));
  step.report({metIf(mean >= 1), fmt::format("{:.3f}, target 1.0 or more", mean),
               "geometric mean against torch.compile"});
}

void checkRepeatability(StepContext &step, const Case &subject) {
  const Micros first = timeDefault(step, subject, "cold", "first");
  const Micros second = timeDefault(step, subject, "cold", "second");
  step.report(
      {metIf(std::chrono::abs(second - first) <= 0.02 * first),
       fmt::format("{}, then {}; target within 2%", formatTime(first), formatTime(second))});
}

void checkWarmCache(StepContext &step, const Case &subject) {
  const Micros cold = timeDefault(step, subject, "cold", "cold");
  const Micros warm = timeDefault(step, subject, "warm", "warm");
  step.report({metIf(warm < cold), fmt::format("{} cold and {} warm; target faster when warm",
                                               formatTime(cold), formatTime(warm))});
}

/// It works on a copy of the space, whose schedule it then edits.
void checkRegress(StepContext &step, const Case &subject) {
  Case copy = subject;
  copy.file = step.folder / subject.file.filename();
  const fs::path sources = step.folder / subject.file.stem();
  writeFile(copy.file, readFile(subject.file));
  fs::create_directory(sources);
  const auto copySources = [&](const std::string &threads) {
    for (const fs::path &file : fs::directory_iterator(fs::path(subject.file).replace_extension()))
      writeFile(
          sources / file.filename(),
          std::regex_replace(readFile(file), std::regex(R"(\$\{total_num_threads\})"), threads));
  };
  copySources("$&");
  const fs::path database = requirePass(runTune(step, copy, {})).database;
  expectGateVerdict(step, copy.file, database, "passed");
  copySources("2");
  expectGateVerdict(step, copy.file, database, "slower");
  step.report({Verdict::Passed, "the same code passes, and blocks of two threads are slower"});
}

} // namespace tiletune
