#pragma once

#include "core/Protocol.h"
#include "results/Records.h"

#include <filesystem>

namespace tiletune::inline tuner_export {

/// A stored trial, compiled again from the text that its study kept.
struct Recompiled {
  std::vector<Source> sources; ///< With every choice made.
  Machine machine;
  std::vector<Snapshot> snapshots; ///< As far as the compilation got.
  std::optional<Failure> failure;
  std::vector<Operand> operands;        ///< Without a failure.
  std::vector<int> results;             ///< Likewise; see Signature.
  std::vector<std::string> cpuFeatures; ///< Likewise; see Compiled.
  /// Set if the result may not be what the trial ran.
  std::string caveat;

  /// Null if the compilation did not get there.
  const Snapshot *find(Snapshot::Stage stage) const;
};

struct CompilerOptions {
  std::filesystem::path workerFolder; ///< Empty for programFolder().
  Seconds timeout{30};
};

Recompiled recompile(const TrialReport &report, const Recipe &recipe,
                     const CompilerOptions &options, Compile::Mode mode = Compile::Mode::Candidate);

} // namespace tiletune::inline tuner_export
