// search-quality FOLDER [PLOT.svg]: scores the strategies on the public recorded spaces in FOLDER,
// which are named KERNEL_DEVICE.csv.gz, and on those in benchmarks/search/spaces. Exits with status
// 1 if a target is missed.

#include "benchmarks/search/Plot.h"
#include "benchmarks/search/Subjects.h"
#include "core/Error.h"
#include "core/io/AtomicWrite.h"
#include "tuner/search/TransferModel.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <fstream>

namespace tiletune {
namespace {

namespace fs = std::filesystem;

using Runs = std::vector<SubjectRun>;

/// The batch sizes of live runs on 2 CPUs and on 16.
constexpr std::size_t smallBatch = 4;
constexpr std::size_t largeBatch = 16;

Runs heldOut(Runs runs) {
  std::erase_if(runs, [](const SubjectRun &run) { return !run.subject->isHeldOut; });
  return runs;
}

std::string kernelOf(const Subject &subject) {
  return subject.name.substr(0, subject.name.find('_'));
}

class QualityBenchmark {
public:
  explicit QualityBenchmark(fs::path folder) : folder(std::move(folder)) {}

  std::vector<Curve> run() {
    std::vector<Curve> curves = scorePublicSpaces();
    scoreOwnSpaces();
    scoreAutomaticBudget();
    fmt::print("\n{}", verdicts);
    return curves;
  }

  int status = Success;

private:
  std::vector<Curve> scorePublicSpaces() {
    startTable(fmt::format("{} public spaces", publicSpaces.size()), {10, 25, 50, 100, 200});
    const Curve peer = readPeer();
    print(peer);
    coldRuns = replayAll(publicSpaces, {.batchSize = smallBatch});
    const Curve cold = score("auto, cold", coldRuns, 200);
    score("auto, cold, held out", heldOut(coldRuns), 200);
    const Runs wideRuns = replayAll(publicSpaces, {.budget = 100UL, .batchSize = largeBatch});
    const Curve wide = score("auto, cold, on 16 CPUs", wideRuns, 100);
    score("auto, cold, on 16 CPUs, held out", heldOut(wideRuns), 100);
    const auto variant = [&](const char *label, ReplayOptions options, std::size_t trials,
                             const HistoryOf &history = {}) {
      options.budget = trials;
      return score(label, replayAll(publicSpaces, options, history), trials);
    };
    const HistoryOf others = std::bind_front(&QualityBenchmark::historyFor, this, false);
    const HistoryOf shuffled = std::bind_front(&QualityBenchmark::historyFor, this, true);
    const ReplayOptions live{.batchSize = smallBatch};
    const Curve warm = variant("auto, with a warm start", live, 50, others);
    const Curve wideWarm =
        variant("auto, with a warm start, on 16 CPUs", {.batchSize = largeBatch}, 25, others);
    const Curve misled = variant("auto, with a shuffled history", live, 50, shuffled);
    const Curve noisy =
        variant("auto, with 3% noise", {.batchSize = smallBatch, .noise = 0.03}, 50);
    const Curve genetic =
        variant("genetic", {.strategy = StrategyKind::Genetic, .batchSize = smallBatch}, 200);
    const Curve random = variant("random", {.strategy = StrategyKind::Random}, 200);
    for (const Curve *curve : {&cold, &wide})
      for (const auto &[trials, target] : {std::pair(25, 0.91), {50, 0.96}, {100, 0.99}})
        judge(*curve, trials, target);
    for (const Curve *curve : {&warm, &wideWarm})
      for (const auto &[trials, target] : {std::pair(10, 0.95), {25, 0.98}})
        judge(*curve, trials, target);
    judge(noisy, 50, cold.scores.at(50) - 0.015);
    judge(misled, 50, cold.scores.at(50) - 0.02);
    return {warm, cold, genetic, random, peer};
  }

  void scoreOwnSpaces() {
    startTable(fmt::format("{} derived spaces", ownSpaces.size()), {5, 10, 20, 40});
    const std::deque<Subject> bare = readSubjects(TILETUNE_RECORDED_SPACES, /*keepsMetrics=*/false);
    const auto both = [&](const std::string &label, const std::deque<Subject> &subjects,
                          ReplayOptions options) {
      options.budget = 40UL;
      const Runs runs = replayAll(subjects, options);
      score(label, runs, 40);
      return score(label + ", held out", heldOut(runs), 40);
    };
    judge(both("auto, derived", ownSpaces, {.batchSize = smallBatch}), 20, 0.97);
    judge(both("auto, derived, on 16 CPUs", ownSpaces, {.batchSize = largeBatch}), 20, 0.97);
    both("auto, derived, without metrics", bare, {.batchSize = smallBatch});
    both("auto, derived, on 16 CPUs, without metrics", bare, {.batchSize = largeBatch});
    both("random, derived", bare, {.strategy = StrategyKind::Random});
  }

  void scoreAutomaticBudget() {
    fmt::print("\n| --budget auto | Mean | Runs at 0.93 or more | Median trials | Compiled per "
               "trial |\n|---|---|---|---|---|\n");
    const ReplayOptions options{.budget = AutoBudget(), .batchSize = smallBatch};
    Runs runs = replayAll(publicSpaces, options);
    const Runs own = replayAll(ownSpaces, options);
    describeStops("public", runs);
    describeStops("derived", own);
    runs.insert(runs.end(), own.begin(), own.end());
    describeStops("held out", heldOut(runs));
    const auto [mean, good, trials] = describeStops("all", runs);
    judge(fmt::format("--budget auto, mean: {:.4f}, target 0.98", mean), mean >= 0.98);
    judge(fmt::format("--budget auto, at 0.93: {:.3f}, target 0.9", good), good >= 0.9);
    judge(fmt::format("--budget auto, median trials: {}, target 80", trials), trials <= 80);
  }

  static std::array<double, 3> describeStops(const char *label, const Runs &runs) {
    const auto count = static_cast<double>(runs.size());
    double mean = 0;
    double good = 0;
    double compiled = 0;
    std::vector<double> lengths;
    for (const auto &[subject, run] : runs) {
      const double score = subject->space.score(run.order, run.order.size());
      mean += score / count;
      good += score >= 0.93 ? 1 / count : 0;
      lengths.push_back(static_cast<double>(run.order.size()));
      compiled += static_cast<double>(run.compiled) / lengths.back() / count;
    }
    std::ranges::sort(lengths);
    const double median = lengths[lengths.size() / 2];
    fmt::print("| {} | {:.3f} | {:.0f}% | {} | {:.2f} |\n", label, mean, 100 * good, median,
               compiled);
    return {mean, good, median};
  }

  /// One cold run from each other device. It has another seed than the run that it informs.
  std::vector<PastRun> historyFor(bool shuffles, const Subject &subject, std::size_t seed) const {
    std::vector<PastRun> history;
    Random random(seed);
    for (std::size_t i = 0; i < publicSpaces.size() && history.size() < mostPastRuns; ++i) {
      const Subject &other = publicSpaces[i];
      if (&other == &subject || kernelOf(other) != kernelOf(subject))
        continue;
      PastRun run;
      for (const std::size_t row :
           coldRuns[(i * seeds) + ((seed + 1 + history.size()) % seeds)].run.order)
        run.push_back({other.recording.trials[row].config, other.recording.trials[row].time});
      for (std::size_t j = 1; j < run.size() && shuffles; ++j)
        std::swap(run[j].time, run[randomBelow(random, j + 1)].time);
      if (run = usablePart(std::move(run), subject.space.valid().space()); !run.empty())
        history.push_back(std::move(run));
    }
    return history;
  }

  Curve score(const std::string &label, const Runs &runs, std::size_t budget) const {
    Curve curve{label};
    for (const auto &[subject, run] : runs)
      for (std::size_t trials = 1; trials <= budget; ++trials)
        curve.scores[trials] +=
            subject->space.score(run.order, trials) / static_cast<double>(runs.size());
    print(curve);
    return curve;
  }

  /// From kernel-tuner.csv, whose columns are the space, strategy, budget, seeds and score.
  Curve readPeer() const {
    std::map<std::pair<std::size_t, std::string>, std::vector<double>> scores;
    std::ifstream file(folder / "kernel-tuner.csv");
    for (std::string line; std::getline(file, line);) {
      std::ranges::replace(line, ',', ' ');
      std::istringstream cells(line);
      std::string space;
      std::string strategy;
      std::size_t budget = 0;
      std::size_t count = 0;
      if (double value = 0; cells >> space >> strategy >> budget >> count >> value &&
                            fs::exists(folder / (space + ".csv.gz")))
        scores[{budget, strategy}].push_back(value);
    }
    Curve curve{"Kernel Tuner's best at each budget"};
    for (const auto &[key, values] : scores) {
      double mean = 0;
      for (const double value : values)
        mean += value / static_cast<double>(values.size());
      if (values.size() == publicSpaces.size())
        curve.scores[key.first] = std::max(curve.scores[key.first], mean);
    }
    return curve;
  }

  void startTable(const std::string &spaces, std::vector<std::size_t> trials) {
    columns = std::move(trials);
    fmt::print(
        "\nThe fraction of the optimum; the mean of {} seeds over {}\n\n| Trials | {} |\n|{}\n",
        seeds, spaces, fmt::join(columns, " | "),
        fmt::join(std::vector<std::string>(columns.size() + 1, "---|"), ""));
  }

  void print(const Curve &curve) const {
    fmt::print("| {} |", curve.label);
    for (const std::size_t trials : columns)
      fmt::print("{} |", curve.scores.contains(trials)
                             ? fmt::format(" {:.3f}", curve.scores.at(trials))
                             : "");
    fmt::print("\n");
    std::fflush(stdout);
  }

  void judge(const Curve &curve, std::size_t trials, double target) {
    const double value = curve.scores.at(trials);
    judge(fmt::format("{}, at {}: {:.4f}, target {:.4f}", curve.label, trials, value, target),
          value >= target);
  }

  void judge(const std::string &figure, bool isMet) {
    verdicts += fmt::format("{}: {}\n", figure, isMet ? "met" : "MISSED");
    status = isMet ? status : AnswerIsNo;
  }

  fs::path folder;
  std::deque<Subject> publicSpaces = readSubjects(folder);
  std::deque<Subject> ownSpaces = readSubjects(TILETUNE_RECORDED_SPACES);
  Runs coldRuns;
  std::vector<std::size_t> columns;
  std::string verdicts;
};

} // namespace
} // namespace tiletune

int main(int argc, char **argv) {
  using namespace tiletune;
  return reportingErrors("search-quality", [&] {
    if (argc < 2 || argc > 3)
      throw InputError("usage: search-quality FOLDER [PLOT.svg]");
    QualityBenchmark benchmark(argv[1]);
    const std::vector<Curve> curves = benchmark.run();
    if (argc == 3)
      writeFiles({{argv[2], plotConvergence(curves)}}, /*overwrite=*/true);
    return benchmark.status;
  });
}
