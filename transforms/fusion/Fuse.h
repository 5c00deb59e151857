#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace tiletune::fusion {

/// Brings the functions of `module` into the form that fusion reads: calls inlined, shapes static
/// where the arguments decide them, arithmetic on tensors and softmax as linalg ops, and linalg ops
/// on plain memrefs moved to tensors.
llvm::LogicalResult normalize(mlir::ModuleOp module);

/// Normalizes `module`, and moves each fusion group into a private function, @group0 and so on,
/// whose attribute `groupAttribute` names its rule. If `sharesFunctions`, equal groups call the
/// same one. Returns the functions.
llvm::FailureOr<llvm::SmallVector<mlir::Operation *>> fuse(mlir::ModuleOp module,
                                                           bool sharesFunctions);

/// The tensor into which the chain of ops that made `tensor` writes.
mlir::Value destinationOf(mlir::Value tensor);

/// Whether `tensor` is an argument of a function that is marked as constant.
bool isConstantArgument(mlir::Value tensor);
/// Whether `tensor` is a constant in the payload's text, or an argument that a call gives one for.
bool isEmbedded(mlir::Value tensor);

} // namespace tiletune::fusion
