#pragma once

namespace llvm {
class Function;
} // namespace llvm

namespace tiletune::inline transforms_targets {

/// For a CPU without masked accesses of 8 and 16 bits. LLVM gives each lane of one a branch of its
/// own, which takes long to compile. Where a function has many, each becomes a loop over its lanes.
void loopOverMaskedLanes(llvm::Function &function);

} // namespace tiletune::inline transforms_targets
