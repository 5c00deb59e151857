#pragma once

#include "core/Target.h"

#include "llvm/Support/LogicalResult.h"

#include <cstdint>

namespace tiletune {

class Pipelines;
struct Payload;

/// The name of the function that adoptCallingConvention leaves.
inline constexpr const char *kernelName = "tiletune_kernel";

/// Bufferizes whatever the schedule left on tensors, and makes the entry a function without results
/// that takes the signature's operands and then a workspace of `workspaceBytes`.
llvm::LogicalResult adoptCallingConvention(Payload &payload, Pipelines &pipelines, Target target,
                                           std::int64_t &workspaceBytes);

} // namespace tiletune
