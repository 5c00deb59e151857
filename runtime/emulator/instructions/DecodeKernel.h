#pragma once

#include "runtime/emulator/instructions/Symbols.h"

namespace tiletune::inline runtime_emulator_instructions {

/// `kernel` with the functions that it calls, for a GPU of that compute capability, as in 90. A
/// statement that the emulator does not know becomes a step that says so when it is reached. Throws
/// KernelFailure.
Code decodeKernel(const PtxModule &module, const PtxFunction &kernel,
                  const GlobalAddresses &globals, int capability);

} // namespace tiletune::inline runtime_emulator_instructions
