#include "tuner/loop/Replay.h"

#include "core/Interrupt.h"
#include "tuner/loop/TuningLoop.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace tiletune::inline tuner_loop {
namespace {

/// Numbers ascend, whatever the order of the rows, so that neighbouring values are alike.
Parameter parameterAt(const Recording &recording, std::size_t column,
                      std::vector<Config> &configs) {
  const auto keyOf = [](const Value &value) {
    return std::pair(value.isNumber() ? value.number() : HUGE_VAL, value.literal());
  };
  std::map<std::pair<double, std::string>, std::vector<std::size_t>> rowsByValue;
  for (std::size_t row = 0; row < configs.size(); ++row)
    rowsByValue[keyOf(recording.trials[row].config[column].value)].push_back(row);
  Parameter parameter{recording.trials[0].config[column].name};
  for (const auto &[key, rows] : rowsByValue) {
    for (const std::size_t row : rows)
      configs[row].push_back(static_cast<std::uint32_t>(parameter.values.size()));
    parameter.values.push_back(recording.trials[rows[0]].config[column].value);
  }
  return parameter;
}

/// By Box and Muller's transform.
double randomNormal(Random &random) {
  const double radius = std::sqrt(-2 * std::log1p(-randomShare(random)));
  return radius * std::cos(2 * std::numbers::pi * randomShare(random));
}

} // namespace

/// A kernel's code is the number of its row.
class RecordedSpace::RowEvaluator final : public Evaluator {
public:
  RowEvaluator(const RecordedSpace &recorded, const ReplayOptions &options)
      : recorded(recorded), noise(options.noise), random(options.seed ^ 0x6e6f697365U) {}

  void acquire() override {}
  void release() override {}
  Seconds waited() const override { return {}; }
  Work prepare() override { return {}; }

  std::vector<Build> build(std::span<const Config> configs) override {
    std::vector<Build> builds;
    for (const Config &config : configs) {
      const std::size_t row = recorded.rows.at(config);
      builds.emplace_back(Kernel{.code = std::to_string(row), .metrics = recorded.metrics[row]});
    }
    run.compiled += configs.size();
    ++run.batches;
    return builds;
  }

  Evaluation measure(const Kernel &kernel, std::optional<Micros>) override {
    run.order.push_back(std::stoul(kernel.code));
    if (!recorded.times[run.order.back()])
      return {Failure{Status::Crashed}};
    return {sample(kernel)};
  }

  /// A recording has no more to tell than `measure` did.
  Evaluation verify(const Config &, const Kernel &) override { return {Checked{}}; }

  std::variant<Retimed, FailedKernel> retime(const Retime &request) override {
    Retimed retimed;
    for (const Kernel &kernel : request.kernels)
      retimed.kernels.push_back(sample(kernel));
    return retimed;
  }

  ReplayRun run;

private:
  Measurement sample(const Kernel &kernel) {
    const Micros time = recorded.times[std::stoul(kernel.code)].value_or(Micros());
    return {{time * std::exp(noise * randomNormal(random))}};
  }

  const RecordedSpace &recorded;
  double noise;
  Random random;
};

RecordedSpace::RecordedSpace(const Recording &recording) {
  std::vector<Config> configs(recording.trials.size());
  for (std::size_t column = 0; column < recording.trials.at(0).config.size(); ++column)
    space.parameters.push_back(parameterAt(recording, column, configs));
  std::vector<Config> distinct;
  for (std::size_t row = 0; row < configs.size(); ++row) {
    const std::optional<Micros> time = times.emplace_back(recording.trials[row].time);
    metrics.push_back(recording.trials[row].metrics);
    if (!rows.try_emplace(configs[row], row).second)
      continue;
    distinct.push_back(configs[row]);
    if (time && (!fastest || time < fastest))
      fastest = time;
  }
  validSet = std::make_unique<ValidSet>(space, distinct);
}

ReplayRun RecordedSpace::replay(const ReplayOptions &options) const {
  Database database("the replay's database", Database::Mode::Scratch);
  StudyStore store(database, recordRun(database, {}), {});
  RowEvaluator evaluator(*this, options);
  EventSink silent;
  const std::unique_ptr<Strategy> strategy =
      makeStrategy(resolveStrategy(options.strategy, valid(), trialsOf(options.budget)), valid(),
                   options.seed, options.history);
  const LoopOptions loop{
      .mode = LoopMode::Screen, .budget = options.budget, .batchSize = options.batchSize};
  evaluator.run.stopped =
      runTuningLoop({valid(), *strategy, evaluator, store, silent}, loop).stopped;
  throwIfInterrupted();
  return std::move(evaluator.run);
}

double RecordedSpace::score(const RowOrder &order, std::size_t trials) const {
  double best = 0;
  for (std::size_t i = 0; i < std::min(trials, order.size()); ++i)
    if (const std::optional<Micros> time = times[order[i]]; time && fastest)
      best = std::max(best, *fastest / *time);
  return best;
}

PastRun toPastRun(const Recording &recording) {
  PastRun run;
  run.reserve(recording.trials.size());
  for (const RecordedTrial &trial : recording.trials)
    run.push_back({trial.config, trial.time});
  return run;
}

} // namespace tiletune::inline tuner_loop
