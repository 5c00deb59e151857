#include "transforms/passes/SharedBuffers.h"

#include "llvm/ADT/TypeSwitch.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace tiletune::inline transforms_passes {
namespace {

std::optional<SharedAccess> accessThrough(OpOperand &use, std::int64_t elementBytes) {
  using Found = std::optional<SharedAccess>;
  const bool writes = isa<memref::StoreOp, vector::StoreOp>(use.getOwner());
  return llvm::TypeSwitch<Operation *, Found>(use.getOwner())
      .Case<memref::LoadOp, memref::StoreOp>(
          [&](Operation *) { return SharedAccess{&use, elementBytes, true, writes}; })
      .Case<vector::LoadOp, vector::StoreOp>([&](auto op) {
        const std::int64_t bytes = op.getVectorType().getNumElements() * elementBytes;
        const bool aligned =
            std::cmp_greater_equal(op.getAlignment().value_or(elementBytes), bytes);
        return SharedAccess{&use, bytes, aligned && op.getVectorType().getRank() <= 1, writes};
      })
      .Case([&](nvgpu::LdMatrixOp) { return SharedAccess{&use, 16, true, false}; })
      .Case([&](nvgpu::DeviceAsyncCopyOp op) {
        return SharedAccess{&use, op.getDstElements().getSExtValue() * elementBytes, true, true};
      })
      .Default(std::nullopt);
}

void collectAccesses(Value memref, SharedBuffer &buffer) {
  const std::int64_t elementBytes = buffer.source.getType().getElementTypeBitWidth() / 8;
  for (OpOperand &use : memref.getUses()) {
    if (auto cast = dyn_cast<memref::MemorySpaceCastOp>(use.getOwner()))
      collectAccesses(cast, buffer);
    else if (const std::optional<SharedAccess> access = accessThrough(use, elementBytes))
      buffer.accesses.push_back(*access);
    else
      buffer.obstacle = use.getOwner();
  }
}

} // namespace

SmallVector<SharedBuffer, 2> findSharedBuffers(Operation *root) {
  SmallVector<SharedBuffer, 2> buffers;
  root->walk([&](memref::GetGlobalOp source) {
    const MemRefType type = source.getType();
    if (!nvgpu::NVGPUDialect::hasSharedMemoryAddressSpace(type) || type.getRank() == 0 ||
        !type.getLayout().isIdentity() || !type.getElementType().isIntOrFloat() ||
        type.getElementTypeBitWidth() % 8 != 0)
      return;
    buffers.push_back({source});
    collectAccesses(source, buffers.back());
    for (SharedBuffer &earlier : llvm::drop_end(buffers))
      if (earlier.source.getName() == source.getName())
        earlier.obstacle = buffers.back().obstacle = source;
  });
  return buffers;
}

void addStages(SharedBuffer &buffer, std::int64_t stages) {
  const MemRefType type = buffer.source.getType();
  auto shape = llvm::to_vector(type.getShape());
  shape.insert(shape.begin(), stages);
  const auto staged =
      MemRefType::get(shape, type.getElementType(), AffineMap(), type.getMemorySpace());
  SymbolTable::lookupNearestSymbolFrom<memref::GlobalOp>(buffer.source, buffer.source.getNameAttr())
      .setType(staged);
  buffer.source.getResult().setType(staged);
  OpBuilder builder(buffer.source);
  const Value zero = arith::ConstantIndexOp::create(builder, buffer.source.getLoc(), 0);
  for (SharedAccess &access : buffer.accesses) {
    Operation *op = access.op();
    const unsigned position = access.buffer->getOperandNumber();
    access.buffer->set(buffer.source);
    if (auto copy = dyn_cast<nvgpu::DeviceAsyncCopyOp>(op))
      copy.getDstIndicesMutable().slice(0, 0).append(zero);
    else
      op->insertOperands(position + 1, zero);
    // The operands may have moved.
    access.buffer = &op->getOpOperand(position);
  }
  for (Operation *user : llvm::to_vector(buffer.source->getUsers()))
    if (isa<memref::MemorySpaceCastOp>(user))
      user->erase();
}

} // namespace tiletune::inline transforms_passes
