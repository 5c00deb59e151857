#pragma once

#include "runtime/device/Device.h"

namespace tiletune::inline runtime_emulator_machine {

/// The kernel breaks a rule of the GPU.
[[noreturn]] inline void failKernel(const std::string &reason) {
  throw KernelFailure(Status::WrongResult, reason);
}

/// The kernel may be right, but the emulator cannot run it. The stage tells this from a fault.
[[noreturn]] inline void failForLackOf(const std::string &what) {
  throw KernelFailure(Status::CompileError,
                      "the emulator lacks " + what + ", so only a GPU can verify this kernel",
                      emulatorGapStage);
}

} // namespace tiletune::inline runtime_emulator_machine
