#pragma once

#include "transforms/payload/Payload.h"
#include "transforms/support/PassRunner.h"

#include "llvm/Support/LogicalResult.h"

#include <cstdint>

namespace tiletune::inline transforms_lowering {

/// The name of the function that adoptCallingConvention leaves.
inline constexpr const char *kernelName = "tiletune_kernel";

/// Bufferizes whatever the schedule left on tensors, and makes the entry a function without results
/// that takes the signature's operands and then a workspace of `workspaceBytes`. `prepareEntry`
/// gets the bufferized entry before its allocations move into the workspace.
llvm::LogicalResult
adoptCallingConvention(Payload &payload, PassRunner &passRunner,
                       llvm::function_ref<void(mlir::func::FuncOp)> prepareEntry,
                       std::int64_t &workspaceBytes);

} // namespace tiletune::inline transforms_lowering
