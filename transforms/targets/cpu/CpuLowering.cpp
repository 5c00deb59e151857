#include "transforms/targets/cpu/CpuLowering.h"

#include "transforms/lowering/CallingConvention.h"
#include "transforms/lowering/MathOps.h"
#include "transforms/lowering/ParallelLoops.h"
#include "transforms/support/PassRunner.h"
#include "transforms/targets/BfloatArithmetic.h"
#include "transforms/targets/NarrowFloatMoves.h"
#include "transforms/targets/cpu/CpuGlue.h"
#include "transforms/targets/cpu/Phases.h"

#include "llvm/IR/Module.h"
#include "mlir/Conversion/MathToLibm/MathToLibm.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMAttrs.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace tiletune::inline transforms_targets_cpu {
namespace {

/// What LLVM has no intrinsic for, such as erf, becomes a call to the C library.
constexpr const char *mathConversions =
    "convert-math-to-llvm,convert-math-to-funcs,convert-math-to-libm";

constexpr StringLiteral barePointers = "llvm.bareptr";

/// A function that receives only the kernel's own arguments can take them as plain pointers, and
/// keeps what is known about them.
void inheritArgumentFacts(func::FuncOp kernel, ValueRange captured, func::FuncOp chunk,
                          func::FuncOp dispatch) {
  const auto isPlain = [&](mlir::Value value) {
    return !isa<BaseMemRefType>(value.getType()) ||
           llvm::is_contained(kernel.getArguments(), value);
  };
  if (!llvm::all_of(captured, isPlain))
    return;
  chunk->setAttr(barePointers, UnitAttr::get(kernel.getContext()));
  dispatch->setAttr(barePointers, UnitAttr::get(kernel.getContext()));
  for (auto [i, value] : llvm::enumerate(captured))
    if (isa<BaseMemRefType>(value.getType()))
      chunk.setArgAttrs(i + 1, kernel.getArgAttrDict(cast<BlockArgument>(value).getArgNumber()));
}

/// Turns the body of `forall` into the function `name`(index, captures...), and the loop into a
/// call to `name`.dispatch(count, captures...), which defineDispatch defines later.
void outlineChunk(func::FuncOp kernel, scf::ForallOp forall, const std::string &name) {
  IRRewriter rewriter(forall);
  const Location location = forall.getLoc();
  const SmallVector<OpFoldResult> counts = tripCounts(rewriter, forall);
  mlir::Value total = arith::ConstantIndexOp::create(rewriter, location, 1);
  for (const OpFoldResult count : counts)
    total = rewriter.createOrFold<arith::MulIOp>(
        location, total, getValueOrCreateConstantIndexOp(rewriter, location, count));
  Operation *next = forall->getNextNode();

  rewriter.setInsertionPoint(kernel);
  auto chunk = func::FuncOp::create(rewriter, location, name,
                                    rewriter.getFunctionType(rewriter.getIndexType(), {}));
  Block *body = chunk.addEntryBlock();
  rewriter.setInsertionPointToEnd(body);
  inlineIteration(rewriter, forall, delinearize(rewriter, body->getArgument(0), counts));
  rewriter.setInsertionPointToEnd(body);
  func::ReturnOp::create(rewriter, location);

  // The helpers below find captures by region nesting, so the function stands in the loop's place.
  chunk->moveBefore(next);
  sinkPureOperations(chunk.getBody());
  SetVector<mlir::Value> captured;
  getUsedValuesDefinedAbove(chunk.getBody(), chunk.getBody(), captured);
  for (const mlir::Value value : captured)
    replaceAllUsesInRegionWith(value, body->addArgument(value.getType(), location),
                               chunk.getBody());
  SmallVector<mlir::Value> operands = captured.takeVector();
  chunk->moveBefore(kernel);
  chunk.setType(rewriter.getFunctionType(chunk.front().getArgumentTypes(), {}));

  rewriter.setInsertionPoint(kernel);
  auto dispatch =
      func::FuncOp::create(rewriter, location, name + ".dispatch", chunk.getFunctionType());
  dispatch.setPrivate();
  inheritArgumentFacts(kernel, operands, chunk, dispatch);
  operands.insert(operands.begin(), total);
  rewriter.setInsertionPoint(next);
  func::CallOp::create(rewriter, location, dispatch, operands);
}

std::vector<std::string> outlineChunks(func::FuncOp kernel) {
  SmallVector<scf::ForallOp> outermost;
  kernel.walk<WalkOrder::PreOrder>([&](scf::ForallOp forall) {
    outermost.push_back(forall);
    return WalkResult::skip();
  });
  std::vector<std::string> names;
  for (const scf::ForallOp forall : outermost) {
    names.push_back("tiletune_chunk_" + std::to_string(names.size()));
    outlineChunk(kernel, forall, names.back());
  }
  return names;
}

/// Frees what is left on the heap, after moving small buffers to the stack.
LogicalResult placeAllocations(ModuleOp module, PassRunner &passRunner) {
  if (!module.walk([](memref::AllocOp) { return WalkResult::interrupt(); }).wasInterrupted())
    return passRunner.run(module, "func.func(buffer-loop-hoisting)");
  return passRunner.run(module, "func.func(buffer-loop-hoisting,"
                                "promote-buffers-to-stack{max-alloc-size-in-bytes=262144 "
                                "max-rank-of-allocated-memref=0},buffer-loop-hoisting),"
                                "buffer-deallocation-pipeline,convert-bufferization-to-memref");
}

bool computesOnVectors(Operation *op) {
  return llvm::any_of(op->getResultTypes(), llvm::IsaPred<VectorType>) &&
         !isa<vector::TransferReadOp, vector::LoadOp>(op) && !op->hasTrait<OpTrait::ConstantLike>();
}

/// Where the schedule has chosen a vector width, even one element, LLVM must not choose another.
/// A nest that only copies waits on memory, so unrolling it whole would only cost compile time.
void annotateVectorLoops(ModuleOp module) {
  MLIRContext *context = module.getContext();
  const BoolAttr yes = BoolAttr::get(context, true);
  module.walk([&](scf::ForOp loop) {
    bool hasVectors = false;
    bool computes = false;
    bool innermost = true;
    loop.getBody()->walk([&](Operation *op) {
      hasVectors |= llvm::any_of(op->getResultTypes(), llvm::IsaPred<VectorType>);
      computes |= computesOnVectors(op);
      innermost &= !isa<scf::ForOp>(op);
    });
    if (!hasVectors || loop->hasAttr("loop_annotation"))
      return;
    const auto width = LLVM::LoopVectorizeAttr::get(context, yes, {}, {}, {}, {}, {}, {});
    const auto unroll = LLVM::LoopUnrollAttr::get(
        context, innermost ? nullptr : yes,
        innermost ? Builder(context).getI32IntegerAttr(2) : nullptr, {}, {}, {}, {}, {});
    loop->setAttr("loop_annotation",
                  LLVM::LoopAnnotationAttr::get(context, {}, width, {}, computes ? nullptr : unroll,
                                                {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}));
  });
}

/// convert-math-to-llvm would compute these from exp and log, which loses small arguments.
void callLibraryNearZero(ModuleOp module) {
  SmallVector<Operation *> ops;
  module.walk([&](Operation *op) {
    if (isa<math::ExpM1Op, math::Log1pOp>(op))
      ops.push_back(op);
  });
  if (ops.empty())
    return;
  RewritePatternSet patterns(module.getContext());
  populateMathToLibmConversionPatterns(patterns);
  (void)applyOpPatternsGreedily(
      ops, std::move(patterns),
      GreedyRewriteConfig().setStrictness(GreedyRewriteStrictness::ExistingAndNewOps));
}

LogicalResult refuseGpuOperations(ModuleOp module) {
  const WalkResult walk = module.walk<WalkOrder::PreOrder>([](Operation *op) {
    if (!llvm::is_contained({"gpu", "nvgpu", "nvvm"}, op->getName().getDialectNamespace()))
      return WalkResult::advance();
    return WalkResult(op->emitOpError(
        "is for a GPU, but the target is cpu; give the CPU a schedule under \"targets\""));
  });
  return failure(walk.wasInterrupted());
}

} // namespace

std::unique_ptr<llvm::Module> lowerForCpu(ModuleOp module, PassRunner &passRunner,
                                          llvm::LLVMContext &context) {
  annotateVectorLoops(module);
  if (failed(refuseGpuOperations(module)) || failed(passRunner.lowerToAlignedAccesses(module)))
    return nullptr;
  auto kernel = module.lookupSymbol<func::FuncOp>(kernelName);
  kernel->setAttr(barePointers, UnitAttr::get(module.getContext()));
  splitIntoPhases(kernel);
  const std::vector<std::string> chunks = outlineChunks(kernel);
  callLibraryNearZero(module);
  if (failed(passRunner.run(module, "scf-forall-to-for")) ||
      failed(placeAllocations(module, passRunner)) ||
      failed(lowerMath(module, passRunner, mathConversions)) ||
      failed(passRunner.run(module, "expand-strided-metadata,lower-affine,convert-scf-to-cf,"
                                    "convert-vector-to-llvm{vector-contract-lowering=outerproduct},"
                                    "arith-expand,convert-to-llvm,reconcile-unrealized-casts")))
    return nullptr;
  std::unique_ptr<llvm::Module> result = translateModuleToLLVMIR(module, context, "kernel");
  if (!result)
    return nullptr;
  for (llvm::Function &function : *result)
    retypeStreamingStores(function);
  llvm::for_each(*result, computeBfloatsInF32);
  llvm::for_each(*result, moveNarrowFloatsAsIntegers);
  for (const std::string &name : chunks)
    defineDispatch(*result->getFunction(name + ".dispatch"), *result->getFunction(name));
  defineEntry(*result->getFunction(kernelName));
  return result;
}

} // namespace tiletune::inline transforms_targets_cpu
