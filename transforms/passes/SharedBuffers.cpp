#include "transforms/passes/SharedBuffers.h"

#include "llvm/ADT/TypeSwitch.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace tiletune {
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

} // namespace tiletune
