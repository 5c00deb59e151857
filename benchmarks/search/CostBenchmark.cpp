// What choosing costs, on made-up times. Exits with status 1 if a target is missed.

#include "core/Error.h"
#include "tuner/search/TransferModel.h"

#include <fmt/format.h>

#include <cmath>
#include <sys/resource.h>

namespace tiletune {
namespace {

/// `count` parameters from 1 to `values`, each tied to the next, so that none can be listed apart.
Space chainedSpace(int count, int values) {
  Space space;
  std::vector<std::string> names;
  for (int i = 0; i < count; ++i) {
    names.push_back(fmt::format("p{}", i));
    space.parameters.push_back(
        {names.back(),
         Expression(fmt::format("range(1, {})", values + 1), {}).evaluate({}).list()});
  }
  for (int i = 1; i < count; ++i)
    space.constraints.emplace_back(
        "constraint",
        fmt::format("(p{0} + p{1}) % 5 != 0 and p{0} * p{1} <= {2}", i - 1, i, values * values / 2),
        names);
  return space;
}

/// A rough bowl, with a region in which candidates fail.
std::optional<Micros> timeOf(const Config &config, std::size_t device) {
  if (config[0] > (2 * config[1]) + 3)
    return std::nullopt;
  double time = 1 + (static_cast<double>(ConfigHash()(config) >> 57U) / 1280);
  for (std::size_t i = 0; i < config.size(); ++i)
    time += std::pow(std::log((config[i] + 1.0) / static_cast<double>(2 + ((i + device) % 4))), 2);
  return Micros(time);
}

class CostBenchmark {
public:
  int run() {
    search("12 parameters of 10 values", chainedSpace(12, 10), 0);
    search("4 parameters of 1,000 values", chainedSpace(4, 1000), 0);
    search("12 parameters of 10 values, and the most history", chainedSpace(12, 10), mostPastRuns);
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    fmt::print("All together\n");
    judge("peak resident memory", static_cast<double>(usage.ru_maxrss) / 1024, 200, "MiB");
    return status;
  }

private:
  static std::vector<PastRun> makeHistory(const Space &space, std::size_t runs) {
    std::vector<PastRun> history(runs);
    Random random(1);
    for (std::size_t run = 0; run < runs; ++run) {
      while (history[run].size() < 400) {
        Config config;
        for (const Parameter &parameter : space.parameters)
          config.push_back(randomBelow(random, parameter.values.size()));
        history[run].push_back({space.bindings(config), timeOf(config, run + 1)});
      }
    }
    return history;
  }

  void search(const char *label, const Space &space, std::size_t pastRuns) {
    const std::vector<PastRun> history = makeHistory(space, pastRuns);
    const Seconds start = steadyNow();
    const ValidSet valid(space);
    const std::unique_ptr<Strategy> strategy = makeStrategy(StrategyKind::Auto, valid, 0, history);
    std::vector<double> millisecondsAfter = {0};
    while (millisecondsAfter.size() <= 2064) {
      const Config config = strategy->ask(1).at(0);
      millisecondsAfter.push_back(1e3 * (steadyNow() - start).count());
      strategy->tell(std::array{Observation{config, timeOf(config, 0)}});
    }
    fmt::print("{}: {:.0e} points, about {:.1e} valid\n", label, space.declared(), valid.size());
    judge("the first candidate", millisecondsAfter[1], 1000, "ms");
    judge("a choice, up to trial 200", millisecondsAfter[200] / 200, 10, "ms");
    // The model is fitted again every 64 trials, so this stretch holds its fair share of that.
    judge("a choice, around trial 2,000", (millisecondsAfter[2064] - millisecondsAfter[1936]) / 128,
          50, "ms");
  }

  void judge(const char *what, double value, double limit, const char *unit) {
    fmt::print("  {:<32}{:>8.1f} {:<4} target under {}: {}\n", what, value, unit, limit,
               value < limit ? "met" : "MISSED");
    std::fflush(stdout);
    status = value < limit ? status : AnswerIsNo;
  }

  int status = Success;
};

} // namespace
} // namespace tiletune

int main() {
  return tiletune::reportingErrors("search-costs", [] { return tiletune::CostBenchmark().run(); });
}
