#pragma once

#include "llvm/ADT/StringMap.h"
#include "mlir/IR/MLIRContext.h"

#include <functional>
#include <memory>

namespace mlir {
class Operation;
class PassManager;
} // namespace mlir

namespace tiletune::inline transforms_support {

/// A context, with the pipelines that have run in it. Keeping
/// them saves collecting the rewrite patterns again for each candidate.
class PassRunner {
public:
  PassRunner();
  ~PassRunner();

  mlir::MLIRContext &context() { return mlirContext; }
  /// Runs `pipeline`, written as for mlir-opt but without the outermost anchor, on `op`.
  llvm::LogicalResult run(mlir::Operation *op, llvm::StringRef pipeline);
  /// Takes bufferized code down to loops over aligned vector loads and stores, and then runs the
  /// passes that the schedule has deferred.
  llvm::LogicalResult lowerToAlignedAccesses(mlir::Operation *module);

  /// Sees the input of each pipeline.
  std::function<void(mlir::Operation *, llvm::StringRef)> beforeEach;

private:
  mlir::MLIRContext mlirContext;
  llvm::StringMap<std::unique_ptr<mlir::PassManager>> managers;
};

} // namespace tiletune::inline transforms_support
