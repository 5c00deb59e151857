// What comes before the partition of Fuse.h.

#include "transforms/fusion/Fuse.h"
#include "transforms/fusion/Importer.h"
#include "transforms/payload/Decompose.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"

using namespace mlir;

namespace tiletune::fusion {
namespace {

LogicalResult runPasses(ModuleOp module, StringRef pipeline) {
  PassManager passes(module.getContext());
  passes.enableVerifier(false);
  return success(succeeded(parsePassPipeline(pipeline, passes)) && succeeded(passes.run(module)));
}

/// Canonicalization leaves the result of a reshape dynamic even when its shape is known. Returns
/// whether there was one.
bool refineReshapes(ModuleOp module) {
  bool any = false;
  module.walk([&](tensor::ReshapeOp reshape) {
    DenseIntElementsAttr shape;
    if (reshape.getType().hasStaticShape() || !matchPattern(reshape.getShape(), m_Constant(&shape)))
      return;
    const auto sizes =
        llvm::map_to_vector(shape, [](const APInt &size) { return size.getSExtValue(); });
    IRRewriter rewriter(reshape);
    const Value refined =
        tensor::ReshapeOp::create(rewriter, reshape.getLoc(), reshape.getType().clone(sizes),
                                  reshape.getSource(), reshape.getShape());
    rewriter.replaceOpWithNewOp<tensor::CastOp>(reshape, reshape.getType(), refined);
    any = true;
  });
  return any;
}

/// Whether the function's memrefs are whole buffers, which only its own linalg ops touch.
bool hasOnlyPlainBuffers(func::FuncOp function) {
  const auto isPlain = [&](Value value) {
    auto type = dyn_cast<MemRefType>(value.getType());
    if (!type)
      return !isa<ShapedType>(value.getType());
    return type.hasStaticShape() && type.getLayout().isIdentity() && !type.getMemorySpace() &&
           (value.getParentBlock() == &function.front()) &&
           (!value.getDefiningOp() ||
            isa<memref::AllocOp, memref::AllocaOp>(value.getDefiningOp()));
  };
  return llvm::all_of(function.getOps(), [&](Operation &op) {
    if (isa<memref::AllocOp, memref::AllocaOp, memref::DeallocOp>(op))
      return true;
    if (!isa<linalg::LinalgOp, linalg::SoftmaxOp>(op))
      return op.getNumRegions() == 0 && isMemoryEffectFree(&op) &&
             llvm::none_of(op.getOperandTypes(), llvm::IsaPred<ShapedType>);
    // An op that reads what it writes may depend on the order of its iterations.
    auto destinations = cast<DestinationStyleOpInterface>(op);
    const auto isElementwise = [&](OpOperand *input) {
      auto structured = dyn_cast<linalg::LinalgOp>(op);
      return llvm::all_of(destinations.getDpsInitsMutable(), [&](OpOperand &output) {
        return output.get() != input->get() || !structured ||
               (structured.getNumReductionLoops() == 0 &&
                structured.getMatchingIndexingMap(input) ==
                    structured.getMatchingIndexingMap(&output));
      });
    };
    const auto touchesMemory = [&](Operation *inner) {
      return inner != &op && llvm::any_of(inner->getOperandTypes(), llvm::IsaPred<ShapedType>)
                 ? WalkResult::interrupt()
                 : WalkResult::advance();
    };
    return llvm::all_of(op.getOperands(), isPlain) && !op.walk(touchesMemory).wasInterrupted() &&
           llvm::all_of(destinations.getDpsInputOperands(), isElementwise);
  });
}

void moveToTensors(func::FuncOp function) {
  auto builder = ImplicitLocOpBuilder::atBlockBegin(function.getLoc(), &function.front());
  DenseMap<Value, Value> contents;
  const auto tensorOf = [&](Value operand) -> Value {
    auto type = dyn_cast<MemRefType>(operand.getType());
    if (!type || contents.contains(operand))
      return type ? contents[operand] : operand;
    if (operand.getDefiningOp())
      return contents[operand] =
                 tensor::EmptyOp::create(builder, type.getShape(), type.getElementType());
    return contents[operand] =
               bufferization::ToTensorOp::create(builder, memref::getTensorTypeFromMemRefType(type),
                                                 operand, /*restrict=*/true, /*writable=*/true);
  };
  for (auto op : llvm::to_vector(function.getOps<DestinationStyleOpInterface>())) {
    builder.setInsertionPoint(op);
    const auto operands = llvm::map_to_vector(op->getOperands(), tensorOf);
    const ValueRange outputs = ValueRange(operands).take_back(op.getNumDpsInits());
    Operation *moved = clone(builder, op, outputs.getTypes(), operands);
    for (auto [buffer, result] : llvm::zip_equal(op.getDpsInits(), moved->getResults()))
      contents[buffer] = result;
    op.erase();
  }
  builder.setInsertionPoint(function.front().getTerminator());
  for (const Value buffer : function.getArguments())
    if (const Value last = contents.lookup(buffer);
        last && !last.getDefiningOp<bufferization::ToTensorOp>())
      bufferization::MaterializeInDestinationOp::create(builder, Type(), last, buffer,
                                                        /*restrict=*/false, /*writable=*/true);
}

/// An `outs` operand that is not read would tie its op to an unrelated one. It is kept only where
/// it says which argument a result overwrites.
void dropUnreadOutputs(func::FuncOp function) {
  DenseMap<OpOperand *, Value> kept;
  const auto keepDestination = [&](Value result) {
    const Value destination = destinationOf(result);
    for (auto op = result.getDefiningOp<linalg::LinalgOp>();
         op && !isFusible(destination.getDefiningOp());) {
      OpOperand *output = op.getDpsInitOperand(cast<OpResult>(result).getResultNumber());
      if (!op.payloadUsesValueFromOperand(output) && destination.getType() == result.getType())
        kept[output] = destination;
      result = output->get();
      op = kept.contains(output) ? nullptr : result.getDefiningOp<linalg::LinalgOp>();
    }
  };
  for (Operation &op : function.getOps())
    if (isa<func::ReturnOp, bufferization::MaterializeInDestinationOp>(op))
      llvm::for_each(op.getOperands(), keepDestination);
  for (linalg::LinalgOp op : function.getOps<linalg::LinalgOp>()) {
    OpBuilder builder(op);
    for (OpOperand &output : op.getDpsInitsMutable()) {
      if (!isFusible(op) || op.payloadUsesValueFromOperand(&output))
        continue;
      const Value old = output.get();
      output.set(kept.contains(&output)
                     ? kept[&output]
                     : tensor::EmptyOp::create(builder, op.getLoc(), shapeOf(old),
                                               getElementTypeOrSelf(old)));
    }
  }
}

} // namespace

Value destinationOf(Value tensor) {
  while (auto op = tensor.getDefiningOp<DestinationStyleOpInterface>())
    tensor = op.getTiedOpOperand(cast<OpResult>(tensor))->get();
  return tensor;
}

LogicalResult normalize(ModuleOp module) {
  if (failed(runPasses(module, "inline,convert-elementwise-to-linalg")))
    return failure();
  do {
    if (failed(runPasses(module, "resolve-shaped-type-result-dims,canonicalize")))
      return failure();
  } while (refineReshapes(module));
  for (func::FuncOp function : module.getOps<func::FuncOp>())
    if (function.getBody().hasOneBlock() && hasOnlyPlainBuffers(function))
      moveToTensors(function);
  if (failed(decomposeAggregates(module)))
    return failure();
  llvm::for_each(module.getOps<func::FuncOp>(), dropUnreadOutputs);
  return runPasses(module, "cse");
}

} // namespace tiletune::fusion
