#include "tuner/export/BenchmarkJson.h"

#include "results/Queries.h"
#include "results/Verification.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace tiletune::inline tuner_export {
namespace {

/// The same in every database, so that tools can match it; the device only where it must be.
std::string nameOf(const Study &study, bool withDevice) {
  std::string name = study.space;
  for (const auto &[key, value] : study.problem)
    name += "/" + key + ":" + value.text();
  name += "/" + (study.isImported() ? study.source : study.target + "/" + study.cache);
  if (withDevice)
    name += "/" + study.device;
  return study.threads == 0 ? name : name + "/threads:" + std::to_string(study.threads);
}

void addFamily(Json &runs, const std::string &name, std::size_t family, const TrialReport &winner,
               std::vector<double> times) {
  if (times.empty())
    times = {winner.trial.median().count()};
  const auto entry = [&](const std::string &aggregate, double time) -> Json & {
    const bool isSample = aggregate.empty();
    Json run = {{"name", isSample ? name : name + "_" + aggregate},
                {"family_index", family},
                {"per_family_instance_index", 0},
                {"run_name", name},
                {"run_type", isSample ? "iteration" : "aggregate"},
                {"repetitions", times.size()},
                {"threads", 1},
                {"iterations", isSample ? 1 : times.size()},
                {"real_time", time},
                {"cpu_time", time},
                {"time_unit", "us"},
                {"label", describe(winner.trial.config) + (winner.study.stale ? " (stale)" : "")}};
    run["verification"] = verificationNameOf(winner.trial, winner.study);
    if (!winner.trial.gaps.empty())
      run["gaps"] = winner.trial.gaps;
    if (!isSample)
      run.update({{"aggregate_name", aggregate}, {"aggregate_unit", "time"}});
    if (aggregate != "stddev" && winner.study.bytes > 0 && time > 0)
      run["bytes_per_second"] = winner.study.bytes / time * 1e6;
    return runs.emplace_back(std::move(run));
  };
  const auto count = static_cast<double>(times.size());
  const double mean = std::reduce(times.begin(), times.end()) / count;
  double squares = 0;
  for (std::size_t i = 0; i < times.size(); ++i) {
    entry("", times[i])["repetition_index"] = i;
    squares += (times[i] - mean) * (times[i] - mean);
  }
  if (times.size() == 1)
    return;
  entry("mean", mean);
  entry("median", winner.trial.median().count());
  entry("stddev", std::sqrt(squares / (count - 1)));
}

} // namespace

Json benchmarkJson(Database &database, const std::vector<TrialReport> &winners) {
  const Study &first = winners.front().study;
  const bool severalDevices = std::ranges::any_of(
      winners, [&](const TrialReport &winner) { return winner.study.device != first.device; });
  Json runs = Json::array();
  std::string date;
  for (std::size_t i = 0; i < winners.size(); ++i) {
    addFamily(runs, nameOf(winners[i].study, severalDevices), i, winners[i],
              decidingSamples(database, winners[i].trial.id));
    date = std::max(date, winners[i].date);
  }
  return {{"context",
           {{"date", date},
            {"host_name", severalDevices ? "several devices" : first.device},
            {"executable", "tune"},
            {"num_cpus", std::max(1, first.threads)},
            {"mhz_per_cpu", 0},
            {"caches", Json::array()},
            {"library_build_type", "release"}}},
          {"benchmarks", std::move(runs)}};
}

} // namespace tiletune::inline tuner_export
