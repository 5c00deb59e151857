#pragma once

#include "core/Kernel.h"

#include "mlir/Interfaces/FunctionInterfaces.h"

namespace llvm {
class Function;
} // namespace llvm

namespace tiletune::inline transforms_targets_cuda {

/// Makes each tiletune.tensor_map in `kernel` a further parameter, and describes it in `launch`,
/// which must have its operands.
mlir::LogicalResult passTensorMaps(mlir::FunctionOpInterface kernel, Launch &launch);

/// Has those parameters passed by value, and keeps LLVM from copying the kernel's inline assembly
/// into branches.
void finishHopperKernel(llvm::Function &kernel, const Launch &launch);

} // namespace tiletune::inline transforms_targets_cuda
