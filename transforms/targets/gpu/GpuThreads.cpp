// The block level of GpuMapping.h.

#include "core/Kernel.h"
#include "transforms/targets/gpu/GpuMapping.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/GPU/TransformOps/GPUTransformOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SCF/Transforms/Transforms.h"
#include "mlir/Interfaces/ValueBoundsOpInterface.h"

using namespace mlir;

namespace tiletune::inline transforms_targets_gpu {
namespace {

constexpr std::int64_t warpSize = 32;
constexpr int sharedSpace = 3;

SmallVector<scf::ForallOp> loopsIn(Operation *op) {
  SmallVector<scf::ForallOp> loops;
  op->walk([&](scf::ForallOp forall) { loops.push_back(forall); });
  return loops;
}

/// Inside a launch, a loop without a mapping is sequential.
LogicalResult serializeUnmappedLoops(IRRewriter &rewriter, gpu::LaunchOp launch) {
  for (scf::ForallOp forall : loopsIn(launch))
    if (forall.getDeviceMappingAttrs().empty() && failed(scf::forallToForLoop(rewriter, forall)))
      return forall.emitOpError("cannot be made sequential");
  return success();
}

std::int64_t threadsPerIteration(Attribute mapping) {
  if (isa<gpu::GPUWarpgroupMappingAttr>(mapping))
    return 4 * warpSize;
  return isa<gpu::GPUWarpMappingAttr>(mapping) ? warpSize : 1;
}

/// The smallest block that each of `loops` fits in.
std::optional<Dim3> fitBlock(ArrayRef<scf::ForallOp> loops) {
  Dim3 block = {1, 1, 1};
  std::int64_t linearThreads = 1;
  std::int64_t multiple = 1;
  for (scf::ForallOp forall : loops) {
    const auto counts = getConstantIntValues(forall.getMixedUpperBound());
    if (!counts || !forall.isNormalized()) {
      forall.emitOpError("needs a constant thread count; tile with num_threads, or pad the tile");
      return std::nullopt;
    }
    const std::int64_t width = threadsPerIteration(forall.getMappingAttr().getValue().front());
    multiple = std::max(multiple, width);
    if (forall.usesLinearMapping()) {
      linearThreads = std::max(linearThreads, llvm::product_of(*counts) * width);
      continue;
    }
    for (auto [mapping, count] : llvm::zip(forall.getDeviceMappingAttrs(), *counts)) {
      const std::int64_t axis = mapping.getRelativeIndex();
      block.at(axis) = std::max(block.at(axis), axis == 0 ? count * width : count);
    }
  }
  const std::int64_t rows = block[1] * block[2];
  block[0] = std::max(block[0], (linearThreads + rows - 1) / rows);
  block[0] = (block[0] + multiple - 1) / multiple * multiple;
  return block;
}

template <typename Effect>
bool has(Operation *op) {
  const std::optional<SmallVector<MemoryEffects::EffectInstance>> effects =
      getEffectsRecursively(op);
  return effects && llvm::any_of(*effects, [](const MemoryEffects::EffectInstance &effect) {
           return isa<Effect>(effect.getEffect());
         });
}

/// What a block does outside its thread loops happens once. One thread does its writes; every
/// thread does its reads, and waits for the others before anything can be overwritten.
LogicalResult orderBlockLevelAccesses(IRRewriter &rewriter, Region &region) {
  for (Operation &op : llvm::make_early_inc_range(region.getOps())) {
    if (isa<scf::ForallOp, gpu::BarrierOp>(op))
      continue;
    if (!loopsIn(&op).empty()) {
      for (Region &nested : op.getRegions())
        if (failed(orderBlockLevelAccesses(rewriter, nested)))
          return failure();
    } else if (has<MemoryEffects::Write>(&op)) {
      if (!op.use_empty())
        return op.emitOpError("writes memory and has a result, so neither one thread nor all can "
                              "run it; move it into a loop that is mapped to threads");
      rewriter.setInsertionPoint(&op);
      const Attribute first =
          gpu::GPUThreadMappingAttr::get(op.getContext(), gpu::MappingId::LinearDim0);
      auto once = scf::ForallOp::create(rewriter, op.getLoc(), {rewriter.getIndexAttr(1)},
                                        ValueRange(), rewriter.getArrayAttr(first));
      op.moveBefore(once.getTerminator());
      rewriter.setInsertionPoint(once);
      gpu::BarrierOp::create(rewriter, op.getLoc());
    } else if (has<MemoryEffects::Read>(&op)) {
      rewriter.setInsertionPointAfter(&op);
      gpu::BarrierOp::create(rewriter, op.getLoc());
    }
  }
  return success();
}

bool isShared(MemRefType type) {
  auto number = dyn_cast_if_present<IntegerAttr>(type.getMemorySpace());
  return gpu::GPUDialect::hasWorkgroupMemoryAddressSpace(type) ||
         (number && number.getInt() == sharedSpace);
}

mlir::Value createSharedBuffer(IRRewriter &rewriter, Operation *alloc, MemRefType type) {
  const Location location = alloc->getLoc();
  const MemRefType shared =
      isShared(type)
          ? type
          : MemRefType::Builder(type).setMemorySpace(rewriter.getI64IntegerAttr(sharedSpace));
  OpBuilder detached(rewriter.getContext());
  // Every allocation has been given `bufferAlignment`, which is more than an access needs.
  const auto wanted = alloc->getAttrOfType<IntegerAttr>("alignment");
  const std::int64_t alignment = wanted && wanted.getInt() > bufferAlignment ? wanted.getInt() : 16;
  auto global = memref::GlobalOp::create(
      detached, location, "shared", rewriter.getStringAttr("private"), shared,
      rewriter.getUnitAttr(), false, rewriter.getI64IntegerAttr(alignment));
  SymbolTable(alloc->getParentOfType<ModuleOp>()).insert(global);
  const mlir::Value buffer =
      memref::GetGlobalOp::create(rewriter, location, shared, global.getName());
  return shared == type ? buffer
                        : memref::MemorySpaceCastOp::create(rewriter, location, type, buffer);
}

constexpr std::int64_t unbounded = std::numeric_limits<std::int64_t>::max();

std::int64_t upperBound(const ValueBoundsConstraintSet::Variable &variable) {
  return ValueBoundsConstraintSet::computeConstantBound(presburger::BoundType::UB, variable,
                                                        nullptr, /*closedUB=*/true)
      .value_or(unbounded);
}

/// MLIR bounds neither an affine.max, nor an affine.min with a product of two variables. Tiling a
/// ragged tile by a number of threads makes both.
std::int64_t largestSize(mlir::Value size) {
  Operation *op = size.getDefiningOp();
  if (!isa_and_present<affine::AffineMinOp, affine::AffineMaxOp>(op))
    return upperBound(size);
  const AffineMap map = op->getAttrOfType<AffineMapAttr>("map").getValue();
  SmallVector<std::int64_t> bounds;
  for (auto [i, result] : llvm::enumerate(map.getResults())) {
    if (auto dimension = dyn_cast<AffineDimExpr>(result))
      bounds.push_back(largestSize(op->getOperand(dimension.getPosition())));
    else if (auto symbol = dyn_cast<AffineSymbolExpr>(result))
      bounds.push_back(largestSize(op->getOperand(map.getNumDims() + symbol.getPosition())));
    else if (result.isPureAffine())
      bounds.push_back(upperBound({map.getSliceMap(i, 1), ValueRange(op->getOperands())}));
    else
      bounds.push_back(unbounded);
  }
  return isa<affine::AffineMinOp>(op) ? std::ranges::min(bounds) : std::ranges::max(bounds);
}

/// Makes a buffer of a dynamic shape a view of one that holds its largest, as for a ragged tile.
LogicalResult allocateLargestShape(IRRewriter &rewriter, Operation *alloc) {
  auto type = cast<MemRefType>(alloc->getResult(0).getType());
  const ValueRange sizes = alloc->getOperands().take_front(type.getNumDynamicDims());
  if (!type.getLayout().isIdentity() || !type.getElementType().isIntOrIndexOrFloat())
    return failure();
  auto bytes = static_cast<std::int64_t>(
      llvm::PowerOf2Ceil(DataLayout::closest(alloc).getTypeSize(type.getElementType())));
  for (const std::int64_t extent : type.getShape())
    bytes *= ShapedType::isDynamic(extent) ? 1 : extent;
  for (const mlir::Value size : sizes) {
    const std::int64_t most = largestSize(size);
    if (most == unbounded || llvm::MulOverflow(bytes, std::max<std::int64_t>(most, 1), bytes) != 0)
      return failure();
  }
  rewriter.setInsertionPoint(alloc);
  const mlir::Value largest = memref::AllocOp::create(
      rewriter, alloc->getLoc(),
      MemRefType::get({bytes}, rewriter.getI8Type(), AffineMap(), type.getMemorySpace()));
  const mlir::Value start = arith::ConstantIndexOp::create(rewriter, alloc->getLoc(), 0);
  rewriter.replaceOpWithNewOp<memref::ViewOp>(alloc, type, largest, start, sizes);
  return success();
}

LogicalResult makeAllocationsStatic(IRRewriter &rewriter, gpu::LaunchOp launch) {
  const WalkResult walk = launch.walk([&](Operation *op) {
    if (!isa<memref::AllocOp, memref::AllocaOp>(op))
      return WalkResult::advance();
    auto type = cast<MemRefType>(op->getResult(0).getType());
    if (type.hasStaticShape() || succeeded(allocateLargestShape(rewriter, op)))
      return WalkResult::advance();
    return WalkResult(emitError(op->getLoc())
                      << "a buffer inside a GPU kernel needs sizes with a constant bound, which "
                      << type << " lacks; pad the tile, or choose sizes that divide the problem");
  });
  return failure(walk.wasInterrupted());
}

/// A buffer that the threads of a block use together goes to shared memory; any other, to the
/// stack.
void placeAllocations(IRRewriter &rewriter, gpu::LaunchOp launch, bool hasThreadLoops) {
  launch.walk([&](Operation *op) {
    if (!isa<memref::AllocOp, memref::AllocaOp>(op))
      return;
    auto type = cast<MemRefType>(op->getResult(0).getType());
    rewriter.setInsertionPointToStart(&launch.getBody().front());
    if (isShared(type) || (hasThreadLoops && !op->getParentOfType<scf::ForallOp>()))
      rewriter.replaceOp(op, createSharedBuffer(rewriter, op, type));
    else
      rewriter.replaceOpWithNewOp<memref::AllocaOp>(op, type, rewriter.getI64IntegerAttr(16));
  });
}

} // namespace

LogicalResult mapToThreads(gpu::LaunchOp launch, bool chooseBlock) {
  IRRewriter rewriter(launch);
  if (failed(serializeUnmappedLoops(rewriter, launch)) ||
      failed(makeAllocationsStatic(rewriter, launch)))
    return failure();
  const SmallVector<scf::ForallOp> loops = loopsIn(launch);
  placeAllocations(rewriter, launch, !loops.empty());
  if (loops.empty())
    return success();

  const std::array sizes = {&launch.getBlockSizeXMutable(), &launch.getBlockSizeYMutable(),
                            &launch.getBlockSizeZMutable()};
  std::optional<Dim3> block = fitBlock(loops);
  if (!block)
    return failure();
  // transform.gpu.map_forall_to_blocks leaves a block of one thread, which is no choice either.
  chooseBlock |= llvm::all_of(sizes, [](OpOperand *size) { return isOneInteger(size->get()); });
  rewriter.setInsertionPoint(launch);
  for (auto [size, extent] : llvm::zip_equal(sizes, *block)) {
    if (chooseBlock)
      size->set(arith::ConstantIndexOp::create(rewriter, launch.getLoc(), extent));
    extent = getConstantIntValue(size->get()).value_or(extent);
  }
  if (failed(orderBlockLevelAccesses(rewriter, launch.getBody())))
    return failure();
  rewriter.setInsertionPointToStart(&launch.getBody().front());
  if (failed(transform::gpu::mapNestedForallToThreadsImpl(rewriter, std::nullopt, launch, *block,
                                                          warpSize, /*syncAfterDistribute=*/true)
                 .checkAndReport()))
    return failure();
  // Nothing follows the last barrier.
  Operation *end = launch.getBody().back().getTerminator();
  while (isa_and_present<gpu::BarrierOp>(end->getPrevNode()))
    end->getPrevNode()->erase();
  return success();
}

} // namespace tiletune::inline transforms_targets_gpu
