// Hands each kernel op's attributes to its generator.

#include "transforms/kernels/cpu/CpuFusedGenerators.h"
#include "transforms/kernels/cpu/CpuGenerators.h"
#include "transforms/kernels/gpu/GpuFusedGenerators.h"
#include "transforms/ops/Extension.h"
#include "transforms/ops/Replace.h"
#include "transforms/ops/ReplaceFused.h"
#include "transforms/ops/TransformOps.h"
#include "transforms/support/Attributes.h"

#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;

namespace tiletune::ops {
namespace {

using fusion::FusedKernel;
using kernels::Computation;
using kernels::Emitter;
using kernels::Environment;
using kernels::Sizes;
using Pads = kernels::Fusion::Pads;
using Lowered = llvm::Expected<Operation *>;

constexpr const char *noContraction =
    "it must sum the products of two matrices, and reduce nothing else";
constexpr const char *noAttention =
    "it must multiply the softmax of scores by values, with heads of at most 256";

Sizes sizesOf(ArrayAttr list) {
  Sizes sizes;
  for (const Attribute size : list ? list.getValue() : ArrayRef<Attribute>())
    sizes.push_back(cast<IntegerAttr>(size).getInt());
  return sizes;
}

template <typename Options>
Lowered lowerWith(RewriterBase &rewriter, Operation *target, kernels::Fusion fusion,
                  const Options &options,
                  llvm::Error (*generate)(Emitter &, Computation, const Options &)) {
  return replaceWithKernel(rewriter, target, fusion, [&](Emitter &emit, Computation computation) {
    return generate(emit, std::move(computation), options);
  });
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

kernels::CpuGemmOptions usualGemmOptions() { return {{192, 128, 512}}; }

llvm::Error checkChoice(StringRef name, StringRef given, StringRef usual) {
  if (given == usual || given == "tma")
    return llvm::Error::success();
  return kernels::refuse(name + " must be \"" + usual + R"(" or "tma")");
}

/// Has the copies of the launches in `kernel` swizzled and pipelined.
void requestStages(Operation *kernel, std::int64_t stages) {
  constexpr StringLiteral passes = "tiletune-swizzle-shared,tiletune-pipeline-copies{stages=1}";
  kernel->walk([&](Operation *op) {
    if (op->getName().getStringRef() == "scf.forall")
      op->setAttr(stagesAttribute, Builder(op).getI32IntegerAttr(static_cast<int>(stages)));
  });
  auto payload = kernel->getParentOfType<ModuleOp>();
  const auto earlier = payload->getAttrOfType<ArrayAttr>(deferredPassesAttribute);
  if (!earlier || !llvm::is_contained(earlier.getAsValueRange<StringAttr>(), passes))
    deferPasses(payload, passes);
}

llvm::Error generateByDefault(Environment &environment, const FusedKernel &kernel) {
  const std::optional<fusion::AttentionForm> attention = fusion::matchAttention(kernel);
  const std::optional<fusion::ContractionForm> product = fusion::matchContraction(kernel);
  if (environment.isGpu) {
    if (attention)
      return kernels::attentionOnGpu(environment, *attention, {});
    if (product)
      return kernels::fusedContractOnGpu(environment, *product,
                                         {.tiles = {64, 64, 16},
                                          .warpTiles = {32, 32},
                                          .hasTensorCores = environment.hasTensorCores});
    return kernels::rowsOnGpu(environment, fusion::formRows(kernel), {});
  }
  if (attention)
    kernels::attentionOnCpu(environment, *attention, {});
  else if (product)
    kernels::gemmOnCpu(environment, *product, usualGemmOptions());
  else
    kernels::rowsOnCpu(environment, fusion::formRows(kernel), {});
  return llvm::Error::success();
}

} // namespace

Lowered CpuMapOp::lower(RewriterBase &rewriter, Operation *target, Operation *) {
  kernels::MapOptions options = mapOptionsOf(*this);
  options.steps = sizesOf(getStepSizesAttr());
  options.prefetchBytes = getPrefetchBytes();
  return lowerWith(rewriter, target, {Pads::All}, options, kernels::mapOnCpu);
}

Lowered GpuMapOp::lower(RewriterBase &rewriter, Operation *target, Operation *) {
  kernels::MapOptions options = mapOptionsOf(*this);
  options.staged = getStaged();
  options.blocksPerSm = getBlocksPerSm();
  return lowerWith(rewriter, target, {Pads::All}, options, kernels::mapOnGpu);
}

Lowered CpuReduceOp::lower(RewriterBase &rewriter, Operation *target, Operation *) {
  kernels::ReduceOptions options = reduceOptionsOf(*this);
  options.streams = getStreams();
  options.prefetchBytes = getPrefetchBytes();
  return lowerWith(rewriter, target, {Pads::All, true}, options, kernels::reduceOnCpu);
}

Lowered GpuReduceOp::lower(RewriterBase &rewriter, Operation *target, Operation *) {
  kernels::ReduceOptions options = reduceOptionsOf(*this);
  options.threadsPerResult = getThreadsPerResult();
  options.blocksPerSm = getBlocksPerSm();
  return lowerWith(rewriter, target, {Pads::All, true}, options, kernels::reduceOnGpu);
}

Lowered CpuContractOp::lower(RewriterBase &rewriter, Operation *target, Operation *schedule) {
  kernels::CpuContractOptions options{sizesOf(getTileSizes()), sizesOf(getPackSizes()),
                                      getPackLhs(), getPackRhs(), getRowsOutermost()};
  options.unroll = getUnroll();
  options.prefetchLhs = getPrefetchLhs();
  options.prefetchRhs = getPrefetchRhs();
  if (auto registers = schedule->getAttrOfType<DenseI64ArrayAttr>(vectorRegistersAttribute);
      registers && registers.size() == 2) {
    options.registerBits = registers[0];
    options.registers = registers[1];
  }
  // Under the innermost loop a pad's checks would cost more than a padded copy does.
  return lowerWith(rewriter, target, {options.packLhs ? Pads::OfZeros : Pads::None, true}, options,
                   kernels::contractOnCpu);
}

Lowered GpuContractOp::lower(RewriterBase &rewriter, Operation *target, Operation *schedule) {
  constexpr std::uint64_t mostStages = 16;
  kernels::GpuContractOptions options{sizesOf(getTileSizes()), sizesOf(getWarpTileSizes())};
  options.vectorBits = getDesiredBitAlignment();
  options.splits = getSplits();
  options.groupRows = getGroupM();
  options.blocksPerSm = getBlocksPerSm();
  options.hasTensorCores = !schedule->hasAttr(beforeAmpereAttribute);
  std::optional<std::uint64_t> stages = getStages();
  if (stages > mostStages)
    return kernels::refuse("stages may be at most " + Twine(mostStages));
  if (llvm::Error error = llvm::joinErrors(checkChoice("main_loop", getMainLoop(), "cp.async"),
                                           checkChoice("epilogue", getEpilogue(), "direct")))
    return error;
  if (getMainLoop() == "tma")
    options.tma = {.isAvailable = schedule->hasAttr(wgmmaAttribute),
                   .stages = static_cast<std::int64_t>(stages.value_or(4)),
                   .clusterSize = static_cast<std::int64_t>(getClusterSize()),
                   .persistentBlocks = static_cast<std::int64_t>(getPersistentBlocks()),
                   .storesByTma = getEpilogue() == "tma",
                   .allowsTf32 = getTf32()};
  const auto generate = [&](Environment &environment, const FusedKernel &kernel) {
    const std::optional<fusion::ContractionForm> form = fusion::matchContraction(kernel);
    return form ? kernels::fusedContractOnGpu(environment, *form, options)
                : kernels::refuse(noContraction);
  };
  Lowered kernel =
      isa<FunctionOpInterface>(target)
          ? replaceWithFusedKernel(rewriter, target, schedule, generate)
          : lowerWith(rewriter, target, {Pads::OfZeros, true}, options, kernels::contractOnGpu);
  // The passes find nothing to do in a loop that TMA feeds, so these are the stages of its
  // fallback.
  if (options.tma)
    stages = 3;
  if (kernel && *kernel && stages)
    requestStages(*kernel, static_cast<std::int64_t>(*stages));
  return kernel;
}

Lowered CpuRowsOp::lower(RewriterBase &rewriter, Operation *target, Operation *schedule) {
  constexpr std::int64_t most = 16;
  kernels::CpuRowsOptions options;
  options.vectors = getVectors();
  options.streams = getStreams();
  options.splits = getSplits();
  options.prefetchBytes = getPrefetchBytes();
  if (std::max(options.vectors, options.streams) > most)
    return kernels::refuse("vectors and streams may be at most " + Twine(most));
  return replaceWithFusedKernel(
      rewriter, target, schedule, [&](Environment &environment, const FusedKernel &kernel) {
        kernels::rowsOnCpu(environment, fusion::formRows(kernel), options);
        return llvm::Error::success();
      });
}

Lowered GpuRowsOp::lower(RewriterBase &rewriter, Operation *target, Operation *schedule) {
  kernels::GpuRowsOptions options;
  options.threads = getTotalNumThreads();
  options.vectorBits = getDesiredBitAlignment();
  options.elementsPerThread = getElementsPerThread();
  options.splits = getSplits();
  return replaceWithFusedKernel(
      rewriter, target, schedule, [&](Environment &environment, const FusedKernel &kernel) {
        return kernels::rowsOnGpu(environment, fusion::formRows(kernel), options);
      });
}

Lowered CpuGemmOp::lower(RewriterBase &rewriter, Operation *target, Operation *schedule) {
  kernels::CpuGemmOptions options = usualGemmOptions();
  options.tiles = getTileSizesAttr() ? sizesOf(getTileSizesAttr()) : options.tiles;
  options.vectors = getVectors();
  options.swaps = getSwap();
  return replaceWithFusedKernel(
      rewriter, target, schedule,
      [&](Environment &environment, const FusedKernel &kernel) -> llvm::Error {
        const std::optional<fusion::ContractionForm> form = fusion::matchContraction(kernel);
        if (!form)
          return kernels::refuse(noContraction);
        kernels::gemmOnCpu(environment, *form, options);
        return llvm::Error::success();
      });
}

Lowered CpuAttentionOp::lower(RewriterBase &rewriter, Operation *target, Operation *schedule) {
  kernels::CpuAttentionOptions options;
  options.vectors = getVectors();
  options.keys = getKeys();
  return replaceWithFusedKernel(
      rewriter, target, schedule,
      [&](Environment &environment, const FusedKernel &kernel) -> llvm::Error {
        const std::optional<fusion::AttentionForm> form = fusion::matchAttention(kernel);
        if (!form)
          return kernels::refuse(noAttention);
        kernels::attentionOnCpu(environment, *form, options);
        return llvm::Error::success();
      });
}

Lowered GpuAttentionOp::lower(RewriterBase &rewriter, Operation *target, Operation *schedule) {
  kernels::GpuAttentionOptions options;
  options.queries = getQueries();
  options.keys = getKeys();
  options.usesTma = getMainLoop() == "tma";
  options.stages = getStages();
  if (llvm::Error error = checkChoice("main_loop", getMainLoop(), "plain"))
    return error;
  return replaceWithFusedKernel(
      rewriter, target, schedule, [&](Environment &environment, const FusedKernel &kernel) {
        const std::optional<fusion::AttentionForm> form = fusion::matchAttention(kernel);
        return form ? kernels::attentionOnGpu(environment, *form, options)
                    : kernels::refuse(noAttention);
      });
}

} // namespace tiletune::ops

namespace tiletune::inline transforms_ops {

LogicalResult lowerRemainingGroups(Operation *payload, Operation *schedule) {
  IRRewriter rewriter(payload->getContext());
  for (Operation &function : payload->getRegion(0).getOps()) {
    if (!function.hasAttr(groupAttribute))
      continue;
    if (auto kernel =
            ops::replaceWithFusedKernel(rewriter, &function, schedule, ops::generateByDefault);
        !kernel)
      return function.emitError() << "cannot lower this group: "
                                  << llvm::toString(kernel.takeError());
  }
  ops::inlineKernels(rewriter, payload);
  return success();
}

} // namespace tiletune::inline transforms_ops
