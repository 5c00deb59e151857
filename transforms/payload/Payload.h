#pragma once

#include "core/Protocol.h"
#include "transforms/support/PassRunner.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

namespace tiletune::inline transforms_payload {

/// A parsed request: the payload apart from its schedule, and how the payload is called.
struct Payload {
  mlir::OwningOpRef<mlir::ModuleOp> module;
  mlir::OwningOpRef<mlir::ModuleOp> schedule; ///< Null if there is none.
  std::string entryName;
  Signature signature;
  /// For each result, the operand that receives it: the argument that it is tied to, or its own.
  std::vector<unsigned> resultOperands;

  /// Null if a schedule has removed it.
  mlir::func::FuncOp entry() { return module->lookupSymbol<mlir::func::FuncOp>(entryName); }
};

/// A copy that stock mlir-opt can apply: the schedule, around the payload tagged "payload". Private
/// sequences that nothing calls are left out.
mlir::OwningOpRef<mlir::ModuleOp> withSchedule(Payload &payload);

llvm::LogicalResult parsePayload(const Compile &request, PassRunner &passRunner, Payload &payload);

/// Fills in the signature and the result operands, and marks the read-only tensors as such.
llvm::LogicalResult deriveSignature(Payload &payload, llvm::ArrayRef<ArgumentSpec> specs,
                                    PassRunner &passRunner);

/// Gives the arguments of `function` the shapes of `operands`, and memrefs a contiguous layout.
llvm::LogicalResult specializeArguments(mlir::func::FuncOp function,
                                        llvm::ArrayRef<Operand> operands);

/// Fills in the signature's arithmetic and flops from a module whose shapes are static.
void analyzeArithmetic(mlir::ModuleOp module, Signature &signature);
/// Fills in the signature's touched shares, from the entry function of such a module.
void analyzeTouchedShares(mlir::func::FuncOp entry, Signature &signature);

} // namespace tiletune::inline transforms_payload
