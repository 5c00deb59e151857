#pragma once

// Running `tune` on a case, and judging what became of its candidates.

#include "core/Outcome.h"
#include "tests/gpu/check/Step.h"

namespace tiletune {

struct TrialFacts {
  std::string name; ///< The problem and the configuration.
  Status status = Status::Ok;
  std::string reason;
  bool crashedOnce = false; ///< It ended one runner, though not a fresh one.
  Micros time{};
  /// For each launch on the emulator, the sectors for each request of loads and of stores.
  std::vector<std::array<double, 2>> sectorsPerRequest;

  bool passed() const;
  /// A transform may decline values, and a device has limits. Any other failure is a fault.
  bool isFault() const;
  std::string describe() const;
};

struct TuneResult {
  CommandResult command;
  std::vector<TrialFacts> trials;
  std::filesystem::path database;
  Seconds elapsed{};
};

/// `mode` is what comes between `tune` and the case's options, as in {"check", "--on-gpu"}. Each
/// `database` is a file in the step's folder.
TuneResult runTune(StepContext &step, const Case &subject, const Words &mode,
                   const std::string &database = "tune");
/// Runs `tune check --profile` after the words of a `tool`.
TuneResult runUnderTool(StepContext &step, const Case &subject, const Words &tool);

/// It passes only if `tune` succeeded, some candidate passed, and none is a fault.
Line judge(const TuneResult &result);
/// Throws the judgement unless it is a pass.
TuneResult requirePass(TuneResult result);

} // namespace tiletune
