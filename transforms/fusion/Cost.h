#pragma once

#include "core/PayloadOutline.h"
#include "transforms/fusion/FusedKernel.h"

namespace tiletune::fusion {

/// The rule that takes a kernel, and about what the kernel costs under it.
struct Assessment {
  FusionRule rule = FusionRule::Rows;
  /// In bytes of memory traffic, with arithmetic and the launch converted to those. Infinite for a
  /// kernel that is better not formed.
  double cost = 0;
  bool reduces = false;
  bool hasPrologue = false;   ///< Whether the factors of a product are more than plain loads.
  std::size_t depthLoops = 0; ///< Those that a contraction sums over.
};

Assessment assess(const FusedKernel &kernel);

} // namespace tiletune::fusion
