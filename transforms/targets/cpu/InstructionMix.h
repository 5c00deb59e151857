#pragma once

#include "core/Kernel.h"

namespace llvm {
class TargetMachine;
} // namespace llvm

namespace tiletune::inline transforms_targets_cpu {

/// Disassembles an x86 ELF object, and describes the innermost loop that does the most vector work.
CodeMetrics analyzeMachineCode(const std::string &object, const llvm::TargetMachine &machine);

} // namespace tiletune::inline transforms_targets_cpu
