#pragma once

#include "tuner/loop/CandidateCompiler.h"
#include "tuner/workers/RunnerPool.h"

namespace tiletune::inline tuner_loop {

/// Evaluates candidates with real workers.
class WorkerEvaluator final : public Evaluator {
public:
  /// `first` is the configuration whose error is reported if all have one.
  WorkerEvaluator(CandidateCompiler &compiler, RunnerPool &pool, const Problem &problem,
                  const ValidSet &valid, Config first)
      : compiler(compiler), pool(pool), problem(problem), valid(valid), first(std::move(first)) {}

  void acquire() override { pool.lock(); }
  void release() override { pool.unlock(); }
  Seconds waited() const override { return pool.waited(); }
  std::size_t runners() const override { return pool.present(); }

  Work prepare() override;
  std::vector<Build> build(std::span<const Config> configs) override {
    return compiler.build(configs);
  }
  Evaluation measure(const Kernel &kernel, std::optional<Micros> best) override;
  void noteKnownGood(const Kernel &kernel) override { pool.noteKnownGood(kernel); }
  std::variant<Retimed, FailedKernel> retime(const Retime &request) override;

private:
  CandidateCompiler &compiler;
  RunnerPool &pool;
  const Problem &problem;
  const ValidSet &valid;
  Config first;
};

} // namespace tiletune::inline tuner_loop
