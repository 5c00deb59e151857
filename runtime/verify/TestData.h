#pragma once

#include "core/Signature.h"
#include "runtime/host/HostMemory.h"
#include "runtime/verify/Distribution.h"

namespace tiletune::inline runtime_verify {

/// All that decides which values suit one operand.
struct DataRules {
  std::size_t index = 0;
  Operand operand;
  ArgumentSpec spec;
  OperandFacts facts;
  Arithmetic arithmetic;
  bool isLargest = false; ///< No input of floats has more elements.

  /// Whether it is an input that may take any value of its type.
  bool isFree() const {
    return facts.isRead && !facts.needsPlainData && !facts.isIndex && !spec.low;
  }
};

/// Fills `memory`, which is still unused, within the range that the space file allows. The same
/// `seed` gives the same data.
void generateData(HostMemory &memory, const DataRules &rules, const Distribution &distribution,
                  std::uint64_t seed);

} // namespace tiletune::inline runtime_verify
