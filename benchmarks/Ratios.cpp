#include "benchmarks/Ratios.h"

#include "core/Error.h"

#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include <cmath>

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

bool printRatio(const Ratio &ratio, double value) {
  const bool met = value >= ratio.least && value <= ratio.most;
  fmt::print("  {:<52}{:>8.3f}", ratio.label, value);
  if (ratio.least > 0 || !std::isinf(ratio.most))
    fmt::print("  target {}{}: {}", ratio.least,
               std::isinf(ratio.most) ? " or more" : fmt::format(" to {}", ratio.most),
               met ? "met" : "MISSED");
  fmt::print("\n");
  return met;
}

/// Returns whether every target is met.
bool printRatios(const std::vector<Ratio> &ratios, const std::map<std::string, double> &seconds) {
  struct Group {
    double logarithms = 0;
    int count = 0;
    double least = 0;
  };
  std::map<std::string, Group> groups;
  fmt::print("Ratios\n");
  bool met = true;
  for (const Ratio &ratio : ratios) {
    if (!ratio.obstacle.empty())
      fmt::print("  {:<52}NOT MEASURED: {}\n", ratio.label, ratio.obstacle);
    met &= ratio.obstacle.empty();
    if (!seconds.contains(ratio.numerator) || !seconds.contains(ratio.denominator))
      continue;
    double fastest = seconds.at(ratio.numerator);
    for (const std::string &other : ratio.others)
      fastest = seconds.contains(other) ? std::min(fastest, seconds.at(other)) : fastest;
    const double value = fastest / seconds.at(ratio.denominator);
    met &= printRatio(ratio, value);
    Group &group = groups[ratio.group];
    group = {group.logarithms + std::log(value), group.count + 1, ratio.leastMean};
  }
  groups.erase("");
  for (const auto &[name, group] : groups)
    met &= printRatio(
        {.label = fmt::format("{}: geometric mean of {}", name, group.count), .least = group.least},
        std::exp(group.logarithms / group.count));
  return met;
}

} // namespace

int runAndCompare(int argc, char **argv, const std::vector<Ratio> &ratios,
                  std::map<std::string, double> known) {
  std::string interleave = "--benchmark_enable_random_interleaving=true";
  std::vector<char *> words(argv, argv + argc);
  words.insert(words.begin() + 1, interleave.data());
  argc = static_cast<int>(words.size());
  benchmark::Initialize(&argc, words.data());
  if (benchmark::ReportUnrecognizedArguments(argc, words.data()))
    return BadInput;
  MedianReporter reporter(known);
  benchmark::RunSpecifiedBenchmarks(&reporter);

  return printRatios(ratios, known) ? Success : AnswerIsNo;
}

} // namespace tiletune
