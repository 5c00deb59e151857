#pragma once

#include "tests/gpu/check/Step.h"

namespace tiletune {

struct Part {
  std::string name;
  bool sideBySide = false; ///< Its steps time nothing and harm nothing, so several run at once.
  std::vector<Step> steps;
};

/// All parts, in the order in which they run. Those that may upset the GPU come last.
std::vector<Part> makeParts(const std::vector<Case> &cases);

} // namespace tiletune
