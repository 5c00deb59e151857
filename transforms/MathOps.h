#pragma once

#include "core/Target.h"

#include "mlir/IR/BuiltinOps.h"

namespace tiletune {

class Pipelines;

/// Lowers the math ops that the stock conversions for `target` lack or get wrong. For the CPU it
/// lowers all the others too.
llvm::LogicalResult lowerMath(mlir::ModuleOp module, Pipelines &pipelines, Target target);

} // namespace tiletune
