#include "transforms/payload/Decompose.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;

namespace tiletune::inline transforms_payload {

void moveSoftmaxToTensors(ModuleOp module) {
  module.walk([](linalg::SoftmaxOp softmax) {
    if (!softmax.hasPureBufferSemantics())
      return;
    IRRewriter rewriter(softmax);
    const Location location = softmax.getLoc();
    const auto asTensor = [&](mlir::Value buffer, bool writable) -> mlir::Value {
      return bufferization::ToTensorOp::create(
                 rewriter, location, memref::getTensorTypeFromMemRefType(buffer.getType()), buffer,
                 /*restrict=*/true, writable)
          .getResult();
    };
    const mlir::Value output = asTensor(softmax.getOutput(), /*writable=*/true);
    const mlir::Value input = softmax.getInput() == softmax.getOutput()
                                  ? output
                                  : asTensor(softmax.getInput(), /*writable=*/false);
    auto moved = linalg::SoftmaxOp::create(rewriter, location, output.getType(), input, output,
                                           softmax.getDimension());
    moved->setDiscardableAttrs(softmax->getDiscardableAttrDictionary());
    bufferization::MaterializeInDestinationOp::create(rewriter, location, Type(),
                                                      moved->getResult(0), softmax.getOutput(),
                                                      /*restrict=*/false, /*writable=*/true);
    rewriter.eraseOp(softmax);
  });
}

LogicalResult decomposeAggregates(ModuleOp module) {
  moveSoftmaxToTensors(module);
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
