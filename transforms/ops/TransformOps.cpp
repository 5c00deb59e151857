#include "transforms/kernels/cpu/CpuGenerators.h"
#include "transforms/kernels/gpu/GpuGenerators.h"
#include "transforms/ops/BuffersOp.h"
#include "transforms/ops/Extension.h"
#include "transforms/ops/Replace.h"
#include "transforms/support/Attributes.h"

#include "mlir/Dialect/Transform/IR/TransformDialect.h"
#include "mlir/Dialect/Transform/Interfaces/TransformInterfaces.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"

#define GET_OP_CLASSES
#include "TransformOps.h.inc"
#define GET_OP_CLASSES
#include "TransformOps.cpp.inc"

using namespace mlir;

namespace tiletune::ops {
namespace {

using kernels::Computation;
using kernels::Emitter;
using kernels::Sizes;
using Pads = kernels::Fusion::Pads;
using Results = transform::ApplyToEachResultList;
using Rewriter = transform::TransformRewriter;
using State = transform::TransformState;

Sizes sizesOf(ArrayAttr list) {
  Sizes sizes;
  for (const Attribute size : list ? list.getValue() : ArrayRef<Attribute>())
    sizes.push_back(cast<IntegerAttr>(size).getInt());
  return sizes;
}

/// An attribute of the schedule's outermost module; may be null.
Attribute machineFact(Operation *op, StringRef name) {
  return op->getParentOp() ? machineFact(op->getParentOp(), name) : op->getAttr(name);
}

/// Counts start at 1. Sizes and distances may be 0, which the ops give a meaning.
llvm::Error checkRanges(Operation *op) {
  constexpr std::int64_t most = std::int64_t{1} << 31;
  for (const StringAttr name : op->getName().getAttributeNames()) {
    const Attribute attribute = op->getAttr(name);
    Sizes values = sizesOf(dyn_cast_if_present<ArrayAttr>(attribute));
    std::int64_t least = 0;
    if (auto number = dyn_cast_if_present<IntegerAttr>(attribute);
        number && !isa<BoolAttr>(number)) {
      values.push_back(number.getInt());
      least = name == "prefetch_bytes" ? 0 : 1;
    }
    for (const std::int64_t value : values)
      if (value < least || value > most)
        return kernels::refuse(name.getValue() + " must be from " + Twine(least) + " to " +
                               Twine(most) + ", not " + Twine(value));
  }
  return llvm::Error::success();
}

template <typename Options>
DiagnosedSilenceableFailure
lower(Operation *op, Rewriter &rewriter, Operation *target, kernels::Fusion fusion,
      const Options &options, llvm::Error (*generate)(Emitter &, Computation, const Options &)) {
  llvm::Error error = checkRanges(op);
  if (!error)
    error =
        replaceWithKernel(rewriter, target, fusion, [&](Emitter &emit, Computation computation) {
          return generate(emit, std::move(computation), options);
        });
  if (!error)
    return DiagnosedSilenceableFailure::success();
  return emitSilenceableFailure(op->getLoc())
         << "cannot lower " << target->getName() << ": " << llvm::toString(std::move(error));
}

template <typename Op>
kernels::MapOptions mapOptionsOf(Op op) {
  return {sizesOf(op.getTileSizes()), sizesOf(op.getOrderAttr()),
          static_cast<std::int64_t>(op.getTotalNumThreads()),
          static_cast<std::int64_t>(op.getDesiredBitAlignment())};
}

template <typename Op>
kernels::ReduceOptions reduceOptionsOf(Op op) {
  kernels::ReduceOptions options;
  options.threads = op.getTotalNumThreads();
  options.vectorBits = op.getDesiredBitAlignment();
  options.unroll = op.getUnroll();
  options.splits = op.getSplits();
  return options;
}

struct Extension : transform::TransformDialectExtension<Extension> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Extension)

  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): the base calls it.
  void init() {
    declareGeneratedDialect<TiletuneDialect>();
    registerTransformOps<
#define GET_OP_LIST
#include "TransformOps.cpp.inc"
        >();
  }
};

} // namespace

DiagnosedSilenceableFailure CpuMapOp::applyToOne(Rewriter &rewriter, Operation *target, Results &,
                                                 State &) {
  kernels::MapOptions options = mapOptionsOf(*this);
  options.steps = sizesOf(getStepSizesAttr());
  options.prefetchBytes = getPrefetchBytes();
  return lower(*this, rewriter, target, {Pads::All}, options, kernels::mapOnCpu);
}

DiagnosedSilenceableFailure GpuMapOp::applyToOne(Rewriter &rewriter, Operation *target, Results &,
                                                 State &) {
  kernels::MapOptions options = mapOptionsOf(*this);
  options.staged = getStaged();
  options.blocksPerSm = getBlocksPerSm();
  return lower(*this, rewriter, target, {Pads::All}, options, kernels::mapOnGpu);
}

DiagnosedSilenceableFailure CpuReduceOp::applyToOne(Rewriter &rewriter, Operation *target,
                                                    Results &, State &) {
  kernels::ReduceOptions options = reduceOptionsOf(*this);
  options.streams = getStreams();
  options.prefetchBytes = getPrefetchBytes();
  return lower(*this, rewriter, target, {Pads::All, true}, options, kernels::reduceOnCpu);
}

DiagnosedSilenceableFailure GpuReduceOp::applyToOne(Rewriter &rewriter, Operation *target,
                                                    Results &, State &) {
  kernels::ReduceOptions options = reduceOptionsOf(*this);
  options.threadsPerResult = getThreadsPerResult();
  options.blocksPerSm = getBlocksPerSm();
  return lower(*this, rewriter, target, {Pads::All, true}, options, kernels::reduceOnGpu);
}

DiagnosedSilenceableFailure CpuContractOp::applyToOne(Rewriter &rewriter, Operation *target,
                                                      Results &, State &) {
  kernels::CpuContractOptions options{sizesOf(getTileSizes()), sizesOf(getPackSizes()),
                                      getPackLhs(), getPackRhs(), getRowsOutermost()};
  options.unroll = getUnroll();
  options.prefetchLhs = getPrefetchLhs();
  options.prefetchRhs = getPrefetchRhs();
  if (auto registers =
          dyn_cast_if_present<DenseI64ArrayAttr>(machineFact(*this, vectorRegistersAttribute));
      registers && registers.size() == 2) {
    options.registerBits = registers[0];
    options.registers = registers[1];
  }
  // Under the innermost loop a pad's checks would cost more than a padded copy does.
  return lower(*this, rewriter, target, {options.packLhs ? Pads::OfZeros : Pads::None, true},
               options, kernels::contractOnCpu);
}

DiagnosedSilenceableFailure GpuContractOp::applyToOne(Rewriter &rewriter, Operation *target,
                                                      Results &, State &) {
  kernels::GpuContractOptions options{sizesOf(getTileSizes()), sizesOf(getWarpTileSizes())};
  options.vectorBits = getDesiredBitAlignment();
  options.splits = getSplits();
  options.groupRows = getGroupM();
  options.blocksPerSm = getBlocksPerSm();
  options.hasTensorCores = !machineFact(*this, beforeAmpereAttribute);
  return lower(*this, rewriter, target, {Pads::OfZeros, true}, options, kernels::contractOnGpu);
}

DiagnosedSilenceableFailure DeferPassesOp::applyToOne(Rewriter &rewriter, Operation *, Results &,
                                                      State &state) {
  std::string complaint;
  llvm::raw_string_ostream stream(complaint);
  OpPassManager trial("builtin.module");
  if (failed(parsePassPipeline(getPipeline(), trial, stream)))
    return emitDefiniteFailure() << "cannot parse the passes '" << getPipeline()
                                 << "': " << StringRef(complaint).split('\n').first;
  Operation *module = state.getTopLevel();
  SmallVector<Attribute> pipelines;
  if (auto earlier = module->getAttrOfType<ArrayAttr>(deferredPassesAttribute))
    llvm::append_range(pipelines, earlier);
  pipelines.push_back(getPipelineAttr());
  if (!trial.empty())
    module->setAttr(deferredPassesAttribute, rewriter.getArrayAttr(pipelines));
  return DiagnosedSilenceableFailure::success();
}

void DeferPassesOp::getEffects(SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  transform::onlyReadsHandle(getTargetMutable(), effects);
  transform::modifiesPayload(effects);
}

} // namespace tiletune::ops

namespace tiletune::inline transforms_ops {

void registerTransformOps(DialectRegistry &registry) {
  registry.insert<ops::TiletuneDialect>();
  registry.addExtensions<ops::Extension>();
}

} // namespace tiletune::inline transforms_ops
