#pragma once

#include "tuner/Builder.h"
#include "tuner/workers/RunnerPool.h"

namespace tiletune {

/// Evaluates candidates with real workers.
class LiveEvaluator final : public Evaluator {
public:
  /// `first` is the configuration whose error is reported if all have one.
  LiveEvaluator(Builder &builder, RunnerPool &pool, const Problem &problem, const ValidSet &valid,
                Config first)
      : builder(builder), pool(pool), problem(problem), valid(valid), first(std::move(first)) {}

  void acquire() override { pool.lock(); }
  void release() override { pool.unlock(); }
  Seconds waited() const override { return pool.waited(); }
  std::size_t runners() const override { return pool.present(); }

  Work prepare() override;
  std::vector<Build> build(std::span<const Config> configs) override {
    return builder.build(configs);
  }
  Verdict measure(const Kernel &kernel, std::optional<Micros> best) override;
  std::variant<Retimed, Culprit> retime(const Retime &request) override;

private:
  Builder &builder;
  RunnerPool &pool;
  const Problem &problem;
  const ValidSet &valid;
  Config first;
};

} // namespace tiletune
