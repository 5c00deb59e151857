#include "transforms/passes/AsyncCopies.h"

#include "transforms/passes/Views.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace tiletune::inline transforms_passes {
namespace {

struct Source {
  vector::LoadOp load;
  scf::IfOp guard; ///< May be null.
};

Source sourceOf(Value stored) {
  auto guard = stored.getDefiningOp<scf::IfOp>();
  if (!guard)
    return {stored.getDefiningOp<vector::LoadOp>()};
  const unsigned result = cast<OpResult>(stored).getResultNumber();
  const Value otherwise = guard.elseYield().getOperand(result);
  const bool onlyLoads = llvm::all_of(guard.thenBlock()->without_terminator(), [](Operation &op) {
    return isa<vector::LoadOp>(op) || (isPure(&op) && op.getNumRegions() == 0);
  });
  if (!onlyLoads ||
      (!matchPattern(otherwise, m_Zero()) && !matchPattern(otherwise, m_PosZeroFloat())))
    return {};
  return {guard.thenYield().getOperand(result).getDefiningOp<vector::LoadOp>(), guard};
}

template <typename Access>
bool isAligned(Access access, std::int64_t bytes) {
  return std::cmp_greater_equal(
      access.getAlignment().value_or(access.getVectorType().getElementTypeBitWidth() / 8), bytes);
}

/// `index` must lie within `type` if `condition` holds. In a buffer that is not huge it then fits
/// in 32 bits, which spares the GPU the upper half of the arithmetic that leads to it.
Value indexOrZero(ImplicitLocOpBuilder &builder, Value condition, Value index, MemRefType type) {
  const bool isSmall = type.hasStaticShape() && llvm::isInt<32>(type.getNumElements());
  const Type narrow = builder.getIntegerType(isSmall ? 32 : 64);
  const Value zero = arith::ConstantOp::create(builder, builder.getZeroAttr(narrow));
  const Value chosen = arith::SelectOp::create(
      builder, condition, arith::IndexCastOp::create(builder, narrow, index), zero);
  return arith::IndexCastUIOp::create(builder, builder.getIndexType(), chosen);
}

} // namespace

void makeCopyAsynchronous(Operation *op, Value shared) {
  auto store = dyn_cast<vector::StoreOp>(op);
  auto [load, guard] = store ? sourceOf(store.getValueToStore()) : Source();
  if (!load || store.getVectorType().getRank() != 1 || load.getMemRefType().getMemorySpace() ||
      !isa<BlockArgument>(viewedBuffer(load.getBase())))
    return;
  const std::int64_t width = store.getVectorType().getNumElements();
  const std::int64_t bytes = width * store.getVectorType().getElementTypeBitWidth() / 8;
  if (!llvm::is_contained({4, 8, 16}, bytes) || !isAligned(load, bytes) || !isAligned(store, bytes))
    return;

  ImplicitLocOpBuilder builder(store.getLoc(), store);
  IRMapping outside;
  Value count;
  if (guard)
    for (Operation &address : guard.thenBlock()->without_terminator())
      if (!isa<vector::LoadOp>(address))
        builder.clone(address, outside);
  auto indices = llvm::map_to_vector(load.getIndices(),
                                     [&](Value index) { return outside.lookupOrDefault(index); });
  if (guard) {
    // A copy of no elements writes zeros. It still gets an address within the buffer.
    const Value zero = arith::ConstantIndexOp::create(builder, 0);
    const Value all = arith::ConstantIndexOp::create(builder, width);
    count = arith::SelectOp::create(builder, guard.getCondition(), all, zero);
    for (Value &index : indices)
      index = indexOrZero(builder, guard.getCondition(), index, load.getMemRefType());
  }
  nvgpu::DeviceAsyncCopyOp::create(
      builder, shared, store.getIndices(), outside.lookupOrDefault(load.getBase()), indices,
      builder.getIndexAttr(width), count, bytes == 16 ? builder.getUnitAttr() : nullptr);
  store.erase();
}

Value commitCopies(ImplicitLocOpBuilder &builder) {
  return nvgpu::DeviceAsyncCreateGroupOp::create(
             builder, builder.getType<nvgpu::DeviceAsyncTokenType>(), ValueRange())
      ->getResult(0);
}

void awaitCopies(ImplicitLocOpBuilder &builder, Value token, int pending) {
  nvgpu::DeviceAsyncWaitOp::create(builder, token, builder.getI32IntegerAttr(pending));
}

} // namespace tiletune::inline transforms_passes
