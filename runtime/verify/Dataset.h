#pragma once

#include "core/Signature.h"
#include "runtime/host/HostMemory.h"
#include "runtime/verify/Distribution.h"

namespace tiletune::inline runtime_verify {

/// What each operand holds.
using Contents = std::vector<std::shared_ptr<const HostMemory>>;

/// One operand in one check.
struct Expectation {
  std::shared_ptr<const HostMemory> before;
  std::shared_ptr<const HostMemory> after; ///< `before` itself if the payload leaves it alone.
  std::optional<Tolerance> tolerance;      ///< None if every bit must match.

  bool isWritten() const { return before != after; }
};

/// Inputs, and what the payload makes of them.
struct Dataset {
  Distribution distribution;
  std::vector<Expectation> operands;

  Contents inputs() const {
    Contents contents;
    for (const Expectation &operand : operands)
      contents.push_back(operand.before);
    return contents;
  }
};

} // namespace tiletune::inline runtime_verify
