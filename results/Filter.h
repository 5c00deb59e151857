#pragma once

#include "results/Records.h"

#include <functional>

namespace tiletune::inline results {

/// What to look for. An empty field matches everything.
struct Filter {
  std::string space;
  std::string target;
  std::string cache;
  int threads = 0;
  std::string status;
  Bindings values; ///< Each must be in the problem or in the configuration.
  RowId id = 0;
  std::string studyKey;
  bool imported = false; ///< Whether imported studies count among the current ones.
  std::string device;    ///< A whole name, or else a part of one in any case.
};

using TrialVisitor = std::function<void(const TrialReport &)>;

} // namespace tiletune::inline results
