// The grid level of GpuMapping.h.

#include "core/Kernel.h"
#include "transforms/lowering/ParallelLoops.h"
#include "transforms/support/Attributes.h"
#include "transforms/targets/gpu/GpuMapping.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"
#include "mlir/Dialect/SCF/Transforms/TileUsingInterface.h"
#include "mlir/Dialect/SCF/Utils/Utils.h"

using namespace mlir;

namespace tiletune::inline transforms_targets_gpu {
namespace {

constexpr std::int64_t defaultBlockSize = 256;
/// More launches than this could not all be queued behind a held stream.
constexpr std::int64_t maxLaunches = 256;

bool isMapped(Operation *op) {
  auto forall = dyn_cast<scf::ForallOp>(op);
  return forall && !forall.getDeviceMappingAttrs().empty();
}

bool isBlockLoop(Operation *op) {
  return isMapped(op) &&
         isa<gpu::GPUBlockMappingAttr>(cast<scf::ForallOp>(op).getMappingAttr().getValue().front());
}

bool contains(Operation *op, llvm::function_ref<bool(Operation *)> predicate) {
  return op
      ->walk([&](Operation *nested) {
        return predicate(nested) ? WalkResult::interrupt() : WalkResult::advance();
      })
      .wasInterrupted();
}

/// Creates a launch at the insertion point, and moves that point inside it.
gpu::LaunchOp createLaunch(IRRewriter &rewriter, Location location, Dim3 grid,
                           std::int64_t threads) {
  const auto constant = [&](std::int64_t size) -> mlir::Value {
    return arith::ConstantIndexOp::create(rewriter, location, size);
  };
  const std::array sizes = {constant(grid[0]), constant(grid[1]), constant(grid[2]),
                            constant(threads), constant(1)};
  auto launch = gpu::LaunchOp::create(rewriter, location, sizes[0], sizes[1], sizes[2], sizes[3],
                                      sizes[4], sizes[4]);
  rewriter.setInsertionPointToEnd(&launch.getBody().front());
  rewriter.setInsertionPoint(gpu::TerminatorOp::create(rewriter, location));
  return launch;
}

std::optional<SmallVector<std::int64_t>> staticCounts(IRRewriter &rewriter, scf::ForallOp forall) {
  std::optional<SmallVector<std::int64_t>> counts =
      getConstantIntValues(tripCounts(rewriter, forall));
  if (!counts)
    forall.emitOpError("needs constant bounds to become a launch");
  return counts;
}

LogicalResult launchBlocks(IRRewriter &rewriter, scf::ForallOp forall) {
  const std::optional<SmallVector<std::int64_t>> counts = staticCounts(rewriter, forall);
  if (!counts)
    return failure();
  const Location location = forall.getLoc();
  const SmallVector<DeviceMappingAttrInterface> mappings = forall.getDeviceMappingAttrs();
  if (!llvm::all_of(mappings, llvm::IsaPred<gpu::GPUBlockMappingAttr>))
    return forall.emitOpError("mixes block and thread mappings; tile once for each");
  // The loop's dimensions, from the one that varies slowest across the grid to the fastest.
  auto order = llvm::to_vector(llvm::seq<std::size_t>(counts->size()));
  llvm::sort(order, [&](std::size_t a, std::size_t b) {
    return mappings[a].getMappingId() > mappings[b].getMappingId();
  });
  const bool linear = forall.usesLinearMapping();
  Dim3 grid = {1, 1, 1};
  for (const std::size_t i : order)
    grid.at(linear ? 0 : mappings[i].getRelativeIndex()) *= (*counts)[i];

  const gpu::LaunchOp launch = createLaunch(rewriter, location, grid, 1);
  for (const char *name : {blocksPerSmAttribute, stagesAttribute, clusterSizeAttribute})
    if (const Attribute value = forall->getAttr(name))
      launch->setAttr(name, value);
  const auto blockId = [&](std::int64_t axis) {
    return gpu::BlockIdOp::create(rewriter, location, static_cast<gpu::Dimension>(axis))
        .getResult();
  };
  SmallVector<mlir::Value> indices(order.size());
  if (linear) {
    launch->setAttr(tilesAttribute, rewriter.getDenseI64ArrayAttr(llvm::map_to_vector(
                                        order, [&](std::size_t i) { return (*counts)[i]; })));
    const auto basis = llvm::map_to_vector(
        order, [&](std::size_t i) -> OpFoldResult { return rewriter.getIndexAttr((*counts)[i]); });
    for (auto [i, index] : llvm::zip_equal(order, delinearize(rewriter, blockId(0), basis)))
      indices[i] = index;
  } else {
    for (const std::size_t i : order)
      indices[i] = blockId(mappings[i].getRelativeIndex());
  }
  inlineIteration(rewriter, forall, indices);
  return mapToThreads(launch, /*chooseBlock=*/true);
}

/// Gives each iteration of a loop without a mapping a thread of its own.
LogicalResult launchElements(IRRewriter &rewriter, scf::ForallOp forall) {
  const std::optional<SmallVector<std::int64_t>> counts = staticCounts(rewriter, forall);
  if (!counts)
    return failure();
  const Location location = forall.getLoc();
  const std::int64_t total = llvm::product_of(*counts);
  const std::int64_t threads = std::clamp<std::int64_t>(total, 1, defaultBlockSize);
  const std::int64_t blocks = std::max<std::int64_t>(1, (total + threads - 1) / threads);
  const gpu::LaunchOp launch = createLaunch(rewriter, location, {blocks, 1, 1}, threads);
  const mlir::Value block = gpu::BlockIdOp::create(rewriter, location, gpu::Dimension::x);
  const mlir::Value thread = gpu::ThreadIdOp::create(rewriter, location, gpu::Dimension::x);
  const mlir::Value linear = affine::makeComposedAffineApply(
      rewriter, location, rewriter.getAffineDimExpr(0) * threads + rewriter.getAffineDimExpr(1),
      {block, thread});
  const mlir::Value inRange =
      arith::CmpIOp::create(rewriter, location, arith::CmpIPredicate::ult, linear,
                            arith::ConstantIndexOp::create(rewriter, location, total));
  rewriter.setInsertionPoint(scf::IfOp::create(rewriter, location, inRange).thenYield());
  inlineIteration(
      rewriter, forall,
      delinearize(rewriter, linear, getAsIndexOpFoldResult(rewriter.getContext(), *counts)));
  return mapToThreads(launch, /*chooseBlock=*/false);
}

LogicalResult launchOneBlock(IRRewriter &rewriter, Operation *op) {
  if (!op->use_empty())
    return op->emitOpError("would run on the host, where the GPU's memory cannot be reached; "
                           "move it into the loop that is mapped to blocks");
  gpu::LaunchOp launch = createLaunch(rewriter, op->getLoc(), {1, 1, 1}, 1);
  op->moveBefore(launch.getBody().front().getTerminator());
  return mapToThreads(launch, /*chooseBlock=*/true);
}

/// Launches a structured op that the schedule left alone, with a thread for each element.
LogicalResult launchStructured(IRRewriter &rewriter, linalg::LinalgOp op) {
  SmallVector<OpFoldResult> sizes;
  for (const utils::IteratorType iterator : op.getIteratorTypesArray())
    sizes.push_back(rewriter.getIndexAttr(iterator == utils::IteratorType::parallel ? 1 : 0));
  scf::SCFTilingOptions options;
  options.setTileSizes(sizes).setLoopType(scf::SCFTilingOptions::LoopType::ForallOp);
  const scf::SCFTilingResult tiled =
      scf::tileUsingSCF(rewriter, cast<TilingInterface>(op.getOperation()), options)
          .value_or(scf::SCFTilingResult());
  if (tiled.loops.empty())
    return op->emitOpError("cannot be spread over threads; tile it in the schedule");
  rewriter.eraseOp(op);
  rewriter.setInsertionPoint(tiled.loops.front());
  return launchElements(rewriter, cast<scf::ForallOp>(tiled.loops.front()));
}

bool startsLaunch(Operation *op) { return isBlockLoop(op) || isa<gpu::LaunchOp>(op); }

/// A kernel is a fixed list of launches, so loops around launches are unrolled.
LogicalResult unrollHostLoops(func::FuncOp kernel) {
  for (;;) {
    std::int64_t launches = 0;
    kernel.walk([&](Operation *op) { launches += startsLaunch(op) ? 1 : 0; });
    auto around = llvm::find_if(kernel.front(), [](Operation &op) {
      return !startsLaunch(&op) && contains(&op, startsLaunch);
    });
    if (around == kernel.front().end())
      return success();
    auto loop = dyn_cast<scf::ForOp>(*around);
    const std::optional<APInt> trips = loop ? loop.getStaticTripCount() : std::nullopt;
    if (!trips || trips->isZero() || trips->ugt(maxLaunches) || launches > maxLaunches ||
        failed(loopUnrollFull(loop)))
      return emitError(around->getLoc())
             << "a launch may stand only in scf.for loops with constant bounds, for at most "
             << maxLaunches << " launches in all";
  }
}

LogicalResult launch(IRRewriter &rewriter, Operation *op) {
  rewriter.setInsertionPoint(op);
  if (auto existing = dyn_cast<gpu::LaunchOp>(op))
    return mapToThreads(existing, /*chooseBlock=*/false);
  if (isBlockLoop(op))
    return launchBlocks(rewriter, cast<scf::ForallOp>(op));
  if (auto forall = dyn_cast<scf::ForallOp>(op); forall && !contains(op, isMapped))
    return launchElements(rewriter, forall);
  if (auto structured = dyn_cast<linalg::LinalgOp>(op);
      structured && structured.getNumParallelLoops() > 0)
    return launchStructured(rewriter, structured);
  return launchOneBlock(rewriter, op);
}

} // namespace

LogicalResult mapToLaunches(func::FuncOp kernel) {
  if (failed(unrollHostLoops(kernel)))
    return failure();
  SmallVector<Operation *> work;
  for (Operation &op : kernel.front().without_terminator())
    if ((!isMemoryEffectFree(&op) && !isRepeatable(&op)) || isa<gpu::LaunchOp>(op))
      work.push_back(&op);
  IRRewriter rewriter(kernel.getContext());
  return success(
      llvm::all_of(work, [&](Operation *op) { return succeeded(launch(rewriter, op)); }));
}

} // namespace tiletune::inline transforms_targets_gpu
