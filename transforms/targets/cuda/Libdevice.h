#pragma once

#include "core/Protocol.h"

#include "llvm/Support/Error.h"

namespace llvm {
class Module;
} // namespace llvm

namespace tiletune::inline transforms_targets_cuda {

/// Links in the functions of NVIDIA's math library that `module` calls. Throws EnvironmentError if
/// it calls any and the library cannot be read.
llvm::Error linkLibdevice(llvm::Module &module);

/// Adds a digest of the library to the versions of `toolchain`, if it is installed.
void describeLibdevice(Toolchain &toolchain);

} // namespace tiletune::inline transforms_targets_cuda
