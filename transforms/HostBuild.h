#pragma once

#include "llvm/Support/Error.h"

namespace llvm {
class Module;
} // namespace llvm

namespace tiletune {

class LlvmBackend;

/// Compiles optimized device IR for the emulator, as core/HostBuild.h lays down. Nothing is
/// optimized again, so that the emulator sees the accesses that the NVPTX back end sees.
llvm::Expected<std::string> buildForHost(const llvm::Module &device, LlvmBackend &host);

} // namespace tiletune
