#pragma once

namespace llvm {
class Function;
} // namespace llvm

namespace tiletune::inline transforms_targets {

/// Does the arithmetic on bf16 in f32, and rounds with integer instructions. LLVM would call a
/// function for each element, or use an instruction that flushes subnormal values to zero.
void computeBfloatsInF32(llvm::Function &function);

} // namespace tiletune::inline transforms_targets
