// tune replay FILE

#include "core/Error.h"
#include "core/Text.h"
#include "tuner/cli/Commands.h"
#include "tuner/cli/output/Console.h"
#include "tuner/cli/output/JsonOutput.h"
#include "tuner/formats/RecordFile.h"
#include "tuner/loop/Replay.h"
#include "tuner/search/TransferModel.h"

#include <fmt/format.h>

#include <algorithm>

namespace tiletune::inline tuner_cli {
namespace {

Budget budgetOf(const SharedOptions &shared) {
  const Budget budget = shared.budget.value_or(ReplayOptions().budget);
  if (std::holds_alternative<Seconds>(budget))
    throw InputError(
        "--budget: a replay takes no time, so give a number of trials, such as 200, or auto");
  return budget;
}

/// 25, 50, 100, 200, 500, 1000, 2000, 5000 and so on, up to and with the budget.
std::set<std::size_t> checkpoints(std::size_t budget) {
  std::set<std::size_t> points = {25, 50, budget};
  for (std::size_t decade = 100; decade < budget; decade *= 10)
    points.insert({decade, 2 * decade, 5 * decade});
  points.erase(points.upper_bound(budget), points.end());
  return points;
}

class Replayer {
public:
  Replayer(const SharedOptions &shared, const ReplayCommand &options)
      : shared(shared), options(options) {}

  int run() {
    const std::vector<PastRun> history = readHistory();
    ReplayOptions replay{strategy,           budget, options.batch, options.noise,
                         shared.tuning.seed, history};
    Json runs = Json::array();
    Json means = Json::object();
    std::vector<std::size_t> lengths;
    const auto add = [&](const std::string &key, double score) {
      means[key] = means.value(key, 0.0) + (score / static_cast<double>(options.seeds));
    };
    for (std::size_t i = 0; i < options.seeds; ++i, ++replay.seed) {
      const ReplayRun run = space.replay(replay);
      const double score = space.score(run.order, run.order.size());
      if (const std::optional<std::size_t> most = trialsOf(budget))
        for (const std::size_t trials : checkpoints(*most))
          add(std::to_string(trials), space.score(run.order, trials));
      else
        add("auto", score);
      lengths.push_back(run.order.size());
      runs.push_back({{"seed", replay.seed},
                      {"order", run.order},
                      {"fraction_of_optimum", score},
                      {"compiled", run.compiled},
                      {"batches", run.batches},
                      {"stopped", nameOf(run.stopped)}});
    }
    std::ranges::sort(lengths);
    if (shared.json) {
      std::puts(dumpJson({{"runs", runs}, {"mean_fraction_of_optimum", means}}).c_str());
    } else {
      print(means);
      if (!trialsOf(budget))
        fmt::print("the runs stopped after {} to {} trials; the median is {}\n", lengths.front(),
                   lengths.back(), lengths[lengths.size() / 2]);
    }
    if (!space.optimum())
      console.say("tune: every configuration in " + options.file + " failed");
    return space.optimum() ? Success : AnswerIsNo;
  }

private:
  std::vector<Recording> read(const std::string &file) {
    return readRecordFile(file, {options.timeUnit, std::bind_front(&Console::warn, &console)});
  }

  RecordedSpace readSpace() {
    const std::vector<Recording> recordings = read(options.file);
    if (recordings.size() > 1)
      throw InputError(fmt::format("{} holds {} problems or devices, and a replay takes one; "
                                   "narrow `tune export` with --set or --target",
                                   options.file, recordings.size()));
    rows = recordings[0].trials.size();
    return RecordedSpace(recordings[0]);
  }

  std::vector<PastRun> readHistory() {
    if (const auto repeats = static_cast<double>(rows) - space.valid().size(); repeats > 0)
      console.warn(
          fmt::format("{} rows repeat a configuration; only its first row counts", repeats));
    std::vector<PastRun> history;
    for (const std::string &file : options.priors) {
      for (const Recording &recording : read(file)) {
        if (PastRun run = usablePart(toPastRun(recording), space.valid().space()); !run.empty())
          history.push_back(std::move(run));
        else
          explainUnusable(recording);
      }
    }
    if (!history.empty() && (!shared.tuning.warmStart || !learnsFromHistory(strategy))) {
      console.warn("--prior has no effect with " +
                   (shared.tuning.warmStart ? fmt::format("the strategy {}", nameOf(strategy))
                                            : "--no-warm-start"));
      history.clear();
    }
    if (history.size() > mostPastRuns) {
      console.warn(fmt::format("only the first {} priors are used", mostPastRuns));
      history.resize(mostPastRuns);
    }
    std::size_t trials = 0;
    for (const PastRun &run : history)
      trials += run.size();
    if (trials > 0)
      console.say(fmt::format("warm start: {} trials of {} prior{}", trials, history.size(),
                              history.size() == 1 ? "" : "s"));
    return history;
  }

  void explainUnusable(const Recording &prior) {
    for (const auto &[name, values] : space.valid().space().parameters)
      if (values.size() > 1 && !lookup(prior.trials[0].config, name))
        throw InputError(fmt::format("--prior {}: it has no parameter '{}', so it is not of the "
                                     "space in {}",
                                     prior.file, name, options.file));
    console.warn(prior.file + " has too few timed trials to learn from");
  }

  void print(const Json &means) const {
    const std::optional<Micros> optimum = space.optimum();
    fmt::print("{}: {} configurations, {}\n{}, {} seed{}\n  trials  fraction of the optimum\n",
               printable(options.file), space.valid().size(),
               optimum ? "the best at " + formatTime(*optimum) : "none with a time",
               nameOf(strategy), options.seeds, options.seeds == 1 ? "" : "s");
    for (const auto &item : means.items())
      fmt::print("  {:>6}  {:.3f}\n", item.key(), item.value().get<double>());
  }

  const SharedOptions &shared;
  const ReplayCommand &options;
  Console console;
  const Budget budget = budgetOf(shared);
  std::size_t rows = 0;
  const RecordedSpace space = readSpace();
  const StrategyKind strategy =
      resolveStrategy(shared.tuning.strategy, space.valid(), trialsOf(budget));
};

} // namespace

int ReplayCommand::run(const SharedOptions &shared) const { return Replayer(shared, *this).run(); }

} // namespace tiletune::inline tuner_cli
