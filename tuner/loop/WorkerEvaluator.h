#pragma once

#include "tuner/loop/CandidateCompiler.h"
#include "tuner/workers/RunnerPool.h"

namespace tiletune::inline tuner_loop {

/// Evaluates candidates with real workers.
class WorkerEvaluator final : public Evaluator {
public:
  /// Which candidates `measure` gives the full verification.
  enum class FullVerification : std::uint8_t { IfCheap, Always };

  /// `first` is the configuration whose error is reported if all have one.
  WorkerEvaluator(CandidateCompiler &compiler, RunnerPool &pool, const Problem &problem,
                  const ValidSet &valid, Config first, FullVerification when)
      : compiler(compiler), pool(pool), problem(problem), valid(valid), first(std::move(first)),
        verifiesAll(when == FullVerification::Always) {}

  void acquire() override { pool.lock(); }
  void release() override { pool.unlock(); }
  Seconds waited() const override { return pool.waited(); }
  std::size_t runners() const override { return pool.present(); }

  Work prepare() override;
  std::vector<Build> build(std::span<const Config> configs) override {
    return compiler.build(configs, verifiesAll);
  }
  Evaluation measure(const Kernel &kernel, std::optional<Micros> best) override;
  Evaluation verify(const Config &config, const Kernel &kernel) override;
  DeviceLimits measureLimits(const MeasureLimits &request) override;
  void noteKnownGood(const Kernel &kernel) override { pool.noteKnownGood(kernel); }
  std::variant<Retimed, FailedKernel> retime(const Retime &request) override;

private:
  Evaluation run(const Measure &request);

  CandidateCompiler &compiler;
  RunnerPool &pool;
  const Problem &problem;
  const ValidSet &valid;
  Config first;
  bool verifiesAll;
};

} // namespace tiletune::inline tuner_loop
