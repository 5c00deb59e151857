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
  /// Set if the result may not be what the trial ran.
  std::string caveat;

  /// Null if the compilation did not get there.
  const std::string *find(std::string_view stage) const;
};

Rebuilt rebuild(const TrialReport &report, const Recipe &recipe, Seconds timeout);

} // namespace tiletune
