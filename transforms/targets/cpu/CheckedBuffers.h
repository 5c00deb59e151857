#pragma once

// The buffers that a checked build declares to the runner: see core/AccessHooks.h.

#include <cstdint>
#include <vector>

namespace llvm {
class Module;
} // namespace llvm

namespace mlir::func {
class FuncOp;
} // namespace mlir::func

namespace tiletune::inline transforms_targets_cpu {

/// The workspace's number among the operands, then the offset and the size of each buffer in it.
using WorkspaceLayout = std::vector<std::uint64_t>;

/// Of a function that follows the calling convention, and has not been lowered further.
WorkspaceLayout workspaceLayoutOf(mlir::func::FuncOp kernel);

/// Keeps `layout` in the metadata of `module`, for `declareBuffers`.
void attach(const WorkspaceLayout &layout, llvm::Module &module);

/// Pads the globals and the stack buffers of `module`, and has its code declare them and the
/// buffers in the workspace.
void declareBuffers(llvm::Module &module);

} // namespace tiletune::inline transforms_targets_cpu
