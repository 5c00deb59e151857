#pragma once

namespace llvm {
class Function;
} // namespace llvm

namespace tiletune::inline transforms_targets {

/// LLVM widens an aligned load to a power of two, past the end of its buffer. That cannot fault on
/// a GPU, but memory checkers report it. This cuts each load with a constant mask, or of another
/// length, into loads that need no widening.
void splitPartialLoads(llvm::Function &function);

} // namespace tiletune::inline transforms_targets
