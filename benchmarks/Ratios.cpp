#include "benchmarks/Ratios.h"

#include "core/Error.h"
#include "core/Json.h"

#include <benchmark/benchmark.h>
#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <fstream>

namespace tiletune {
namespace {

class MedianReporter final : public benchmark::ConsoleReporter {
public:
  explicit MedianReporter(std::map<std::string, double> &seconds)
      : ConsoleReporter(OO_None), seconds(seconds) {}

  void ReportRuns(const std::vector<Run> &runs) override {
    for (const Run &run : runs) {
      if (run.aggregate_name != "median" && run.repetitions > 1)
        continue;
      seconds[run.run_name.function_name] =
          run.GetAdjustedRealTime() / benchmark::GetTimeUnitMultiplier(run.time_unit);
      ConsoleReporter::ReportRuns({run});
    }
  }

private:
  std::map<std::string, double> &seconds;
};

/// A ratio as it came out. The verdict is "met", "MISSED", "NOT MEASURED" or "FAILED"; or, without
/// a target, "measured".
struct Finding {
  std::string label;
  std::string verdict;
  std::string detail;
};

Finding judge(const Ratio &ratio, double value) {
  if (ratio.least <= 0 && std::isinf(ratio.most))
    return {ratio.label, "measured", fmt::format("{:.3f}", value)};
  return {ratio.label, value >= ratio.least && value <= ratio.most ? "met" : "MISSED",
          fmt::format("{:.3f}, target {:.3g}{}", value, ratio.least,
                      std::isinf(ratio.most) ? " or more" : fmt::format(" to {:.3g}", ratio.most))};
}

std::vector<Finding> judgeAll(const std::vector<Ratio> &ratios,
                              const std::map<std::string, double> &seconds) {
  struct Group {
    double logarithms = 0;
    int count = 0;
    double least = 0;
  };
  std::map<std::string, Group> groups;
  std::vector<Finding> findings;
  for (const Ratio &ratio : ratios) {
    if (!ratio.failure.empty()) {
      findings.push_back({ratio.label, "FAILED", ratio.failure});
      continue;
    }
    if (!ratio.obstacle.empty())
      findings.push_back({ratio.label, "NOT MEASURED", ratio.obstacle});
    if (!seconds.contains(ratio.numerator) || !seconds.contains(ratio.denominator))
      continue;
    double fastest = seconds.at(ratio.numerator);
    for (const std::string &other : ratio.others)
      fastest = seconds.contains(other) ? std::min(fastest, seconds.at(other)) : fastest;
    const double value = fastest / seconds.at(ratio.denominator);
    findings.push_back(judge(ratio, value));
    Group &group = groups[ratio.group];
    group = {group.logarithms + std::log(value), group.count + 1, ratio.leastMean};
  }
  groups.erase("");
  for (const auto &[name, group] : groups)
    findings.push_back(judge(
        {.label = fmt::format("{}: geometric mean of {}", name, group.count), .least = group.least},
        std::exp(group.logarithms / group.count)));
  return findings;
}

int report(const std::vector<Finding> &findings, const std::string &jsonPath) {
  int status = Success;
  Json json = Json::array();
  fmt::print("Ratios\n");
  for (const auto &[label, verdict, detail] : findings) {
    fmt::print("  {:<60}{:<14}{}\n", label, verdict, detail);
    json.push_back({{"label", label}, {"verdict", verdict}, {"detail", detail}});
    if (verdict != "met" && verdict != "measured")
      status = std::max<int>(status, verdict == "FAILED" ? BrokenEnvironment : AnswerIsNo);
  }
  if (!jsonPath.empty() && !(std::ofstream(jsonPath) << dumpJson(json, 2) << std::flush))
    throwSystemError("cannot write " + jsonPath);
  return status;
}

} // namespace

int runAndCompare(int argc, char **argv, const std::vector<Ratio> &ratios,
                  std::map<std::string, double> known) {
  std::string interleave = "--benchmark_enable_random_interleaving=true";
  std::vector<char *> words(argv, argv + argc);
  constexpr std::string_view jsonOption = "--ratios_out=";
  std::string jsonPath;
  if (argc > 1 && std::string_view(argv[1]).starts_with(jsonOption)) {
    jsonPath = argv[1] + jsonOption.size();
    words.erase(words.begin() + 1);
  }
  words.insert(words.begin() + 1, interleave.data());
  argc = static_cast<int>(words.size());
  benchmark::Initialize(&argc, words.data());
  if (benchmark::ReportUnrecognizedArguments(argc, words.data()))
    return BadInput;
  MedianReporter reporter(known);
  benchmark::RunSpecifiedBenchmarks(&reporter);

  return report(judgeAll(ratios, known), jsonPath);
}

} // namespace tiletune
