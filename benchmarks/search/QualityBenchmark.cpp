// search-quality FOLDER [PLOT.svg]: scores the strategies on the recorded spaces in FOLDER, which
// are named KERNEL_DEVICE.csv.gz. Exits with status 1 if a target is missed.

#include "benchmarks/search/Plot.h"
#include "core/Error.h"
#include "core/io/AtomicWrite.h"
#include "tuner/formats/RecordFile.h"
#include "tuner/loop/Replay.h"
#include "tuner/search/TransferModel.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <fstream>
#include <set>

namespace tiletune {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t seeds = 20;
constexpr std::array<std::size_t, 4> budgets = {25, 50, 100, 200};

enum class Prior : std::uint8_t { None, OtherDevices, Shuffled };

struct Subject {
  explicit Subject(const fs::path &path)
      : kernel(path.filename().string().substr(0, path.filename().string().find('_'))),
        recording(readRecordFile(path, {}).at(0)), space(recording) {}

  std::string kernel;
  Recording recording;
  RecordedSpace space;
  std::vector<RowOrder> coldRuns; ///< By seed.
};

class QualityBenchmark {
public:
  explicit QualityBenchmark(const fs::path &folder) : folder(folder) {
    std::set<fs::path> files;
    std::error_code ignored;
    for (const fs::directory_entry &entry : fs::directory_iterator(folder, ignored))
      if (entry.path().string().ends_with(".csv.gz"))
        files.insert(entry.path());
    if (files.empty())
      throw InputError(folder.string() + " has no files named *.csv.gz");
    for (const fs::path &file : files)
      subjects.emplace_back(file);
  }

  std::vector<Curve> run() {
    fmt::print("The fraction of the optimum; the mean of {} seeds over {} spaces\n\n"
               "| Trials | 25 | 50 | 100 | 200 |\n|---|---|---|---|---|\n",
               seeds, subjects.size());
    const Curve peer = readPeer();
    print(peer);
    const Curve cold = score("auto, cold", {}, Prior::None, /*isCold=*/true);
    const Curve warm = score("auto, with a warm start", {}, Prior::OtherDevices);
    const Curve noisy = score("auto, with 3% noise", {.budget = 100, .noise = 0.03});
    const Curve misled = score("auto, with a shuffled history", {.budget = 100}, Prior::Shuffled);
    score("auto, in batches of 4", {.batchSize = 4});
    score("auto, in batches of 16", {.batchSize = 16});
    const Curve genetic = score("genetic", {.strategy = StrategyKind::Genetic});
    const Curve random = score("random", {.strategy = StrategyKind::Random});
    fmt::print("\n");
    for (std::size_t i = 0; i < budgets.size(); ++i) {
      judge("cold", cold, budgets[i], std::array{0.89, 0.94, 0.975, 0.997}[i]);
      judge("warm", warm, budgets[i], std::array{0.97, 0.985, 0.992, 0.998}[i]);
    }
    judge("noise", noisy, 100, cold.scores.at(100) - 0.015);
    judge("shuffled history", misled, 100, cold.scores.at(100) - 0.02);
    return {warm, cold, genetic, random, peer};
  }

  int status = Success;

private:
  /// One cold run from each other device. It has another seed than the run that it sources.
  std::vector<PastRun> historyFor(const Subject &subject, std::size_t seed, Prior prior) const {
    std::vector<PastRun> history;
    Random random(seed);
    for (const Subject &other : subjects) {
      if (prior == Prior::None || &other == &subject || other.kernel != subject.kernel ||
          history.size() == mostPastRuns)
        continue;
      PastRun run;
      for (const std::size_t row : other.coldRuns.at((seed + 1 + history.size()) % seeds))
        run.push_back({other.recording.trials[row].config, other.recording.trials[row].time});
      for (std::size_t i = 1; i < run.size() && prior == Prior::Shuffled; ++i)
        std::swap(run[i].time, run[randomBelow(random, i + 1)].time);
      if (run = usablePart(std::move(run), subject.space.valid().space()); !run.empty())
        history.push_back(std::move(run));
    }
    return history;
  }

  Curve score(const char *label, ReplayOptions options, Prior prior = Prior::None,
              bool isCold = false) {
    Curve curve{label};
    const auto runs = static_cast<double>(seeds * subjects.size());
    for (Subject &subject : subjects) {
      for (options.seed = 0; options.seed < seeds; ++options.seed) {
        const std::vector<PastRun> history = historyFor(subject, options.seed, prior);
        options.history = history;
        const RowOrder order = subject.space.replay(options);
        for (std::size_t trials = 1; trials <= options.budget; ++trials)
          curve.scores[trials] += subject.space.score(order, trials) / runs;
        if (isCold)
          subject.coldRuns.push_back(order);
      }
    }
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
      if (values.size() == subjects.size())
        curve.scores[key.first] = std::max(curve.scores[key.first], mean);
    }
    return curve;
  }

  static void print(const Curve &curve) {
    fmt::print("| {} |", curve.label);
    for (const std::size_t budget : budgets)
      fmt::print("{} |", curve.scores.contains(budget)
                             ? fmt::format(" {:.4f}", curve.scores.at(budget))
                             : "");
    fmt::print("\n");
    std::fflush(stdout);
  }

  void judge(const char *what, const Curve &curve, std::size_t trials, double target) {
    const double value = curve.scores.at(trials);
    fmt::print("{} at {}: {:.4f}, target {:.4f}: {}\n", what, trials, value, target,
               value >= target ? "met" : "MISSED");
    status = value >= target ? status : AnswerIsNo;
  }

  fs::path folder;
  std::deque<Subject> subjects;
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
