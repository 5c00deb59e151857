#pragma once

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/SetVector.h"
#include "mlir/IR/Operation.h"

#include <optional>

namespace tiletune::inline transforms_instrument {

/// How values flow through the registers and buffers of a kernel that has been lowered to loops. A
/// buffer counts as one location.
class DataFlow {
public:
  /// The first `operandCount` arguments of `body` are the payload's operands.
  DataFlow(mlir::Block &body, unsigned operandCount);

  /// The ops on which a result may depend, in the program's order.
  llvm::ArrayRef<mlir::Operation *> liveOps() const { return live; }
  bool isRead(unsigned operand) const { return readOperands.contains(operand); }
  bool isWritten(unsigned operand) const;
  /// The operand that `value` is, whether a buffer or a scalar.
  std::optional<unsigned> operandOf(mlir::Value value) const;
  bool dependsOnData(mlir::Value value) const { return fromData.contains(value); }

  /// The values of which `value` may be a copy. A buffer stands for what it held at the start.
  llvm::SmallVector<mlir::Value> sourcesOf(mlir::Value value) const;
  /// Also for a constant that has passed through a buffer.
  std::optional<double> constantOf(mlir::Value value) const;
  bool isNonNegative(mlir::Value value) const;

private:
  struct Reaching {
    llvm::SmallVector<mlir::Operation *> writers;
    llvm::SmallVector<mlir::Value> buffers; ///< Whose first contents may still be there.
  };
  void findReachingWriters(mlir::Operation *reader, mlir::Value buffer);
  void findLiveOps();
  void findDataDependence();
  bool isNonNegative(mlir::Value value, llvm::DenseSet<mlir::Value> &seen) const;

  mlir::Block &body;
  unsigned operandCount;
  llvm::SmallVector<mlir::Operation *> ops;
  llvm::DenseMap<mlir::Operation *, std::size_t> order;
  llvm::DenseMap<mlir::Value, llvm::SmallVector<mlir::Operation *>> writers;
  llvm::DenseMap<mlir::Operation *, Reaching> reaching;
  llvm::SmallVector<mlir::Operation *> live;
  llvm::DenseSet<unsigned> readOperands;
  llvm::DenseSet<mlir::Value> fromData;
};

/// Whether `value` is computed from `source` without passing through memory.
bool isComputedFrom(mlir::Value value, mlir::Value source);

/// Whether `op` may touch memory in ways that cannot be followed, as a call or a raw pointer does.
bool isOpaque(mlir::Operation *op);

/// The iterations of an scf.for; 0 if they vary.
std::int64_t iterationsOf(mlir::Operation *loop);

} // namespace tiletune::inline transforms_instrument
