#pragma once

// Compares a stored winner with the same configuration, built from the current files.

#include "results/Checks.h"
#include "tuner/loop/CandidateCompiler.h"
#include "tuner/workers/RunnerPool.h"

namespace tiletune::inline tuner_run {

struct RegressionCheckOptions {
  double threshold = 0.05;
  Seconds budget{}; ///< For timing one winner. A clear case takes far less.
  std::uint64_t seed = 0;
  std::function<void(const std::string &)> warn;
};

struct RegressionCheck {
  Check check;
  std::optional<Kernel> rebuilt; ///< Only if it is right.
};

RegressionCheck checkWinner(const SpaceFile &file, const TrialReport &winner,
                            const Kernel &baseline, CompilePool &pool, RunnerPool &runner,
                            const RegressionCheckOptions &options);

} // namespace tiletune::inline tuner_run
