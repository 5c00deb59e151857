#pragma once

#include "transforms/targets/LlvmBackend.h"

#include "llvm/Support/Error.h"

namespace llvm {
class Module;
} // namespace llvm

namespace tiletune::inline transforms_targets_cuda {

/// Compiles optimized device IR for the emulator, as core/HostBuild.h lays down. Nothing is
/// optimized again, so that the emulator sees the accesses that the NVPTX back end sees.
llvm::Expected<std::string> buildForEmulator(const llvm::Module &device, LlvmBackend &host);

} // namespace tiletune::inline transforms_targets_cuda
