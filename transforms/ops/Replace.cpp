#include "transforms/ops/Replace.h"

#include "transforms/ops/BuffersOp.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;

namespace tiletune::ops {
namespace {

/// Gives `body` an argument for each buffer of `computation`, which then refers to those. Returns
/// the operands that they stand for. The output is the last, and is shared only with the value that
/// it starts from.
SmallVector<Value> bindArguments(kernels::Computation &computation, Block &body, Type outputType,
                                 Location location) {
  SmallVector<Value> operands;
  const bool startsInPlace =
      !computation.epilogue && computation.initial.source == computation.output.source;
  for (kernels::Access *access : computation.accesses()) {
    if (access == &computation.output || (startsInPlace && access == &computation.initial) ||
        !access->source || !isa<ShapedType>(access->source.getType()))
      continue;
    operands.push_back(access->source);
    access->source = body.addArgument(flatTypeOf(access->source.getType()), location);
  }
  operands.push_back(computation.output.source);
  computation.output.source = body.addArgument(flatTypeOf(outputType), location);
  if (startsInPlace)
    computation.initial.source = computation.output.source;
  return operands;
}

} // namespace

void eraseWithProducers(RewriterBase &rewriter, Operation *op) {
  llvm::SmallSetVector<Operation *, 4> producers;
  for (const Value operand : op->getOperands())
    if (Operation *producer = operand.getDefiningOp();
        producer && isa<TensorType>(operand.getType()))
      producers.insert(producer);
  rewriter.eraseOp(op);
  producers.remove_if([](Operation *producer) { return !isOpTriviallyDead(producer); });
  for (Operation *producer : producers)
    eraseWithProducers(rewriter, producer);
}

llvm::Expected<Operation *> replaceWithKernel(RewriterBase &rewriter, Operation *target,
                                              kernels::Fusion fusion, Generator generate) {
  llvm::Expected<kernels::Described> described = kernels::describe(target, fusion);
  if (!described)
    return described.takeError();
  Operation *last = described->last;
  const Location location = target->getLoc();
  const bool onTensors = last->getNumResults() == 1;
  const Type outputType =
      onTensors ? last->getResult(0).getType() : described->computation.output.source.getType();
  // The code is built aside, and dropped if the generator refuses.
  OwningOpRef<ModuleOp> aside = ModuleOp::create(location);
  Block &body = *aside->getBody();
  SmallVector<Value> operands = bindArguments(described->computation, body, outputType, location);
  if (llvm::any_of(operands, [&](Value operand) {
        return operand && isa<TensorType>(operand.getType()) != onTensors;
      }))
    return kernels::refuse("it mixes tensors and memrefs");
  auto builder = ImplicitLocOpBuilder::atBlockEnd(location, &body);
  kernels::Emitter emit(builder);
  if (llvm::Error error = generate(emit, std::move(described->computation)))
    return error;

  rewriter.setInsertionPoint(last);
  Operation *made = body.empty() ? nullptr : &body.back();
  if (onTensors) {
    Value output = operands.pop_back_val();
    if (!output)
      output = tensor::EmptyOp::create(rewriter, location, outputType, ValueRange());
    auto kernel = BuffersOp::create(rewriter, location, outputType, operands, output);
    kernel.getRegion().takeBody(aside->getRegion());
    rewriter.replaceAllUsesWith(last->getResult(0), kernel.getResult(0));
    made = kernel;
  } else {
    for (Value &operand : operands)
      operand = flatten(rewriter, operand);
    last->getBlock()->getOperations().splice(last->getIterator(), body.getOperations());
    for (auto [argument, operand] : llvm::zip_equal(body.getArguments(), operands))
      argument.replaceAllUsesWith(operand);
  }
  eraseWithProducers(rewriter, last);
  return made;
}

} // namespace tiletune::ops
