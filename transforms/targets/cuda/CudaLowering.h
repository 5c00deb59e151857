#pragma once

#include "core/Kernel.h"
#include "transforms/support/PassRunner.h"

#include <memory>

namespace llvm {
class LLVMContext;
class Module;
} // namespace llvm

namespace mlir {
class ModuleOp;
} // namespace mlir

namespace tiletune::inline transforms_targets_cuda {

/// Lowers a module that follows the calling convention to LLVM IR for NVPTX, with one function for
/// each of the `launches` that it appends. Null on an error.
std::unique_ptr<llvm::Module> lowerForCuda(mlir::ModuleOp module, PassRunner &passRunner,
                                           llvm::LLVMContext &context,
                                           std::vector<Launch> &launches);

} // namespace tiletune::inline transforms_targets_cuda
