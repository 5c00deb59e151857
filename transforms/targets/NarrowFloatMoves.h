#pragma once

namespace llvm {
class Function;
} // namespace llvm

namespace tiletune::inline transforms_targets {

/// Has the instructions that only move bf16 values move them as i16. On a CPU without bf16
/// instructions, LLVM would take their vectors apart into single elements.
void moveNarrowFloatsAsIntegers(llvm::Function &function);

} // namespace tiletune::inline transforms_targets
