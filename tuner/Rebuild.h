#pragma once

#include "core/Protocol.h"
#include "results/Records.h"

namespace tiletune {

/// A stored trial, compiled again from the text that its study kept.
struct Rebuilt {
  std::vector<Source> sources; ///< With every choice made.
  Machine machine;
  std::vector<Snapshot> snapshots; ///< As far as the compilation got.
  std::optional<Failure> failure;
  std::vector<Operand> operands;        ///< Without a failure.
  std::vector<std::string> cpuFeatures; ///< Likewise; see Compiled.
  /// Set if the result may not be what the trial ran.
  std::string caveat;

  /// Whether the files name an op or a pass that stock mlir-opt lacks.
  bool sourcesHaveOurOps() const;
  /// The same for the part of the schedule that this trial runs.
  bool needsOurOps() const;
  /// Null if the compilation did not get there.
  const std::string *find(std::string_view stage) const;
};

Rebuilt rebuild(const TrialReport &report, const Recipe &recipe, Seconds timeout,
                Compile::Mode mode = Compile::Mode::Candidate);

} // namespace tiletune
