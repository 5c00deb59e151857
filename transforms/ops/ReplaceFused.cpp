#include "transforms/ops/ReplaceFused.h"

#include "transforms/fusion/Fuse.h"
#include "transforms/fusion/Importer.h"
#include "transforms/kernels/Computation.h"
#include "transforms/ops/BuffersOp.h"
#include "transforms/ops/Replace.h"
#include "transforms/support/Attributes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace tiletune::ops {
namespace {

/// The tensor that `store` may overwrite: the one that its ops write into, if each of its elements
/// is read only where it is written. Null if there is none.
Value destinationFor(const fusion::FusedKernel &kernel, const fusion::Store &store) {
  const Value destination = fusion::destinationOf(store.target);
  if (fusion::isFusible(destination.getDefiningOp()) ||
      destination.getType() != store.target.getType())
    return nullptr;
  const bool isRow = store.offset->free.size() < kernel.loops.size();
  const bool isSafe = llvm::all_of(fusion::nodesOf(kernel.roots()), [&](fusion::Expr node) {
    return node->source != destination || (!isRow && node->operands[0] == store.offset);
  });
  // A reduction that reads it would do so in other threads too.
  const bool isReduced = llvm::any_of(fusion::nodesOf(kernel.roots()), [&](fusion::Expr node) {
    return node->reduces() && llvm::any_of(fusion::nodesOf(node), [&](fusion::Expr inner) {
             return inner->source == destination;
           });
  });
  return isSafe && !isReduced ? destination : nullptr;
}

kernels::Environment describeMachine(kernels::Emitter &emit, Operation *schedule) {
  kernels::Environment environment{emit};
  const auto registers = schedule->getAttrOfType<DenseI64ArrayAttr>(vectorRegistersAttribute);
  environment.isGpu = !registers;
  environment.hasTensorCores = !schedule->hasAttr(beforeAmpereAttribute);
  environment.hasWgmma = schedule->hasAttr(wgmmaAttribute);
  if (registers && registers.size() == 2) {
    environment.registerBits = registers[0];
    environment.registers = registers[1];
  }
  return environment;
}

llvm::Expected<fusion::FusedKernel> importTarget(Operation *target, ArrayRef<Value> results) {
  const auto isComputed = [](Value result) {
    return isa<TensorType>(result.getType()) && fusion::isFusible(result.getDefiningOp());
  };
  if (results.empty() || !llvm::all_of(results, isComputed) ||
      DenseSet<Value>(results.begin(), results.end()).size() < results.size())
    return kernels::refuse("it must be a function of transform.tiletune.fuse, or an op on tensors "
                           "of static shapes that can be fused");
  std::optional<fusion::FusedKernel> kernel = fusion::importKernel(results, [&](Value tensor) {
    return !isa<func::FuncOp>(target) &&
           (!tensor.getDefiningOp() || !fusion::isTrivial(tensor.getDefiningOp()));
  });
  if (!kernel)
    return kernels::refuse("the shapes of its results do not fit one kernel");
  return std::move(*kernel);
}

} // namespace

llvm::Expected<Operation *> replaceWithFusedKernel(RewriterBase &rewriter, Operation *target,
                                                   Operation *schedule, FusedGenerator generate) {
  auto function = dyn_cast<func::FuncOp>(target);
  Operation *last =
      function && function.getBody().hasOneBlock() ? function.front().getTerminator() : target;
  const SmallVector<Value> results = last == target
                                         ? llvm::to_vector_of<Value>(target->getResults())
                                         : llvm::to_vector(last->getOperands());
  llvm::Expected<fusion::FusedKernel> kernel = importTarget(target, results);
  if (!kernel)
    return kernel.takeError();

  // The code is built aside, and dropped if the generator refuses.
  const Location location = results[0].getLoc();
  OwningOpRef<ModuleOp> aside = ModuleOp::create(location);
  Block &body = *aside->getBody();
  auto builder = ImplicitLocOpBuilder::atBlockEnd(location, &body);
  kernels::Emitter emit(builder);
  kernels::Environment environment = describeMachine(emit, schedule);
  SmallVector<Value> outputs;
  for (const fusion::Store &store : kernel->stores) {
    const Value destination = destinationFor(*kernel, store);
    outputs.push_back(llvm::is_contained(outputs, destination) ? nullptr : destination);
  }
  SmallVector<Value> inputs = kernel->inputs();
  llvm::erase_if(inputs, [&](Value input) {
    return !isa<TensorType>(input.getType()) || llvm::is_contained(outputs, input);
  });
  for (const Value tensor : llvm::concat<const Value>(inputs, results))
    environment.buffers[tensor] = body.addArgument(flatTypeOf(tensor.getType()), location);
  for (auto [output, result] : llvm::zip_equal(outputs, results))
    if (const Value buffer = environment.buffers[result]; output)
      environment.buffers[output] = buffer;
  if (llvm::Error error = generate(environment, *kernel))
    return error;

  rewriter.setInsertionPoint(last);
  for (auto [output, result] : llvm::zip_equal(outputs, results))
    if (!output)
      output = tensor::EmptyOp::create(rewriter, location, result.getType(), ValueRange());
  auto replacement =
      BuffersOp::create(rewriter, location, ValueRange(results).getTypes(), inputs, outputs);
  replacement.getRegion().takeBody(aside->getRegion());
  if (last == target) {
    rewriter.replaceAllOpUsesWith(target, replacement);
    eraseWithProducers(rewriter, target);
    return replacement.getOperation();
  }
  rewriter.modifyOpInPlace(last, [&] { last->setOperands(replacement.getResults()); });
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(function.front())))
    if (op.use_empty() && fusion::isFusible(&op))
      rewriter.eraseOp(&op);
  function->removeAttr(groupAttribute);
  return replacement.getOperation();
}

void inlineKernels(RewriterBase &rewriter, Operation *payload) {
  SymbolTable symbols(payload);
  llvm::SetVector<Operation *> inlined;
  payload->walk([&](func::CallOp call) {
    auto function = symbols.lookup<func::FuncOp>(call.getCallee());
    if (!function || !function.isPrivate() || !function.getBody().hasOneBlock() ||
        function.getOps<BuffersOp>().empty())
      return;
    rewriter.setInsertionPoint(call);
    IRMapping copies;
    copies.map(function.getArguments(), call.getOperands());
    for (Operation &op : function.front().without_terminator())
      rewriter.clone(op, copies);
    rewriter.replaceOp(call,
                       llvm::map_to_vector(function.front().getTerminator()->getOperands(),
                                           [&](Value result) { return copies.lookup(result); }));
    inlined.insert(function);
  });
  for (Operation *function : inlined)
    rewriter.eraseOp(function);
}

} // namespace tiletune::ops
