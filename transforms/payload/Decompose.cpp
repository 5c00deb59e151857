#include "transforms/payload/Decompose.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;

namespace tiletune::inline transforms_payload {

LogicalResult decomposeAggregates(ModuleOp module) {
  IRRewriter rewriter(module.getContext());
  const WalkResult walk = module.walk([&](linalg::AggregatedOpInterface op) {
    rewriter.setInsertionPoint(op);
    const FailureOr<SmallVector<mlir::Value>> values = op.decomposeOperation(rewriter);
    if (failed(values))
      return WalkResult(op->emitError("cannot decompose this op"));
    rewriter.replaceOp(op, values.value_or(SmallVector<mlir::Value>()));
    return WalkResult::advance();
  });
  return failure(walk.wasInterrupted());
}

} // namespace tiletune::inline transforms_payload
