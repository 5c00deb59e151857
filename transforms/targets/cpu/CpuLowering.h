#pragma once

#include "transforms/support/PassRunner.h"

#include <memory>

namespace llvm {
class LLVMContext;
class Module;
} // namespace llvm

namespace mlir {
class ModuleOp;
} // namespace mlir

namespace tiletune::inline transforms_targets_cpu {

/// Lowers a module that follows the calling convention to LLVM IR that exports cpuEntrySymbol.
/// Each outermost scf.forall runs on the runner's threads. Null on an error.
std::unique_ptr<llvm::Module> lowerForCpu(mlir::ModuleOp module, PassRunner &passRunner,
                                          llvm::LLVMContext &context);

} // namespace tiletune::inline transforms_targets_cpu
