#pragma once

#include "tuner/Builder.h"
#include "tuner/workers/RunnerLink.h"

namespace tiletune {

/// Evaluates candidates with real workers.
class LiveEvaluator final : public Evaluator {
public:
  /// `first` is the configuration whose error is reported if all have one.
  LiveEvaluator(Builder &builder, RunnerLink &runner, const Problem &problem, const ValidSet &valid,
                Config first)
      : builder(builder), runner(runner), problem(problem), valid(valid), first(std::move(first)) {}

  void acquire() override { runner.lock(); }
  void release() override { runner.unlock(); }
  Seconds waited() const override { return runner.waited(); }

  Work prepare() override;
  std::vector<Build> build(std::span<const Config> configs) override {
    return builder.build(configs);
  }
  Verdict measure(const Kernel &kernel, std::optional<Micros> best) override;
  std::variant<Retimed, Culprit> retime(const Retime &request) override;

private:
  Builder &builder;
  RunnerLink &runner;
  const Problem &problem;
  const ValidSet &valid;
  Config first;
};

} // namespace tiletune
