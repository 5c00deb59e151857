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

  fmt::print("Ratios\n");
  int status = Success;
  for (const Ratio &ratio : ratios) {
    if (!known.contains(ratio.numerator) || !known.contains(ratio.denominator))
      continue;
    const double value = known[ratio.numerator] / known[ratio.denominator];
    const bool met = value >= ratio.least && value <= ratio.most;
    fmt::print("  {:<52}{:>8.3f}  target {}{}: {}\n", ratio.label, value, ratio.least,
               std::isinf(ratio.most) ? " or more" : fmt::format(" to {}", ratio.most),
               met ? "met" : "MISSED");
    status = met ? status : AnswerIsNo;
  }
  return status;
}

} // namespace tiletune
